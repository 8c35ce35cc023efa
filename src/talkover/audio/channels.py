"""Fold several channels into one without losing a voice."""

import numpy as np
from numpy.typing import NDArray

# Channels that correlate below this would cancel in a plain average.
OPPOSED = -0.3


def downmix_weights(covariance: NDArray[np.float64]) -> NDArray[np.float32]:
    """Weights of an average in which channels of opposite phase are first turned over."""
    loudest = np.argmax(np.diag(covariance))
    correlation = covariance[loudest] / np.sqrt(np.diag(covariance) * covariance[loudest, loudest] + 1e-30)
    return (np.where(correlation < OPPOSED, -1, 1) / len(covariance)).astype(np.float32)
