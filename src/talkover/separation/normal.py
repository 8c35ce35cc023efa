"""The logarithm of the standard normal distribution function, for compiled loops that need millions of them."""

import numpy as np
from numba import njit
from scipy.special import log_ndtr

LOWEST, HIGHEST, STEPS = -40, 8, 32  # STEPS to a standard deviation
TABLE = log_ndtr(np.arange(LOWEST * STEPS, HIGHEST * STEPS + 2) / STEPS).astype(np.float32)


@njit(forceinline=True)
def log_cdf(u: float) -> float:
    """Within 0.0002 of log Φ(u) from `LOWEST` up, and constant below."""
    place = (min(max(u, LOWEST), HIGHEST) - LOWEST) * STEPS
    below = np.uint32(place)
    return TABLE[below] + (place - below) * (TABLE[below + 1] - TABLE[below])
