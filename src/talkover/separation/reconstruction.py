"""Cluster-based reconstruction of the bands that another voice hides (Raj, Singh and Smaragdis, Eqs. 9 to 13)."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from talkover.audio import Samples
from talkover.separation.codebooks import Codebook
from talkover.separation.normal import log_cdf

NEGLIGIBLE = 16.0  # a Gaussian whose log posterior is this far below the best adds nothing


def reconstruct(frames: Samples, reliable: NDArray[np.bool_], codebook: Codebook) -> Samples:
    """`frames` where they are `reliable`. Elsewhere they are only an upper bound, and the voice is estimated."""
    return _impute(frames, reliable, codebook.log_joint(frames, reliable), codebook.means, codebook.variances**-0.5)


@njit(cache=True, nogil=True)
def _impute(frames: Samples, reliable: NDArray[np.bool_], scores: Samples, means: Samples, scales: Samples) -> Samples:
    """`scores` holds Eq. 11 without its integrals. They can only lower it, so most Gaussians never need them."""
    filled = frames.copy()
    for t in range(len(frames)):
        hidden, score = np.flatnonzero(~reliable[t]), scores[t]
        best, start = -np.inf, score.argmax()
        for n in range(len(means)):
            k = (start + n) % len(means)
            for band in hidden:
                if score[k] < best - NEGLIGIBLE:
                    break
                score[k] += log_cdf((frames[t, band] - means[k, band]) * scales[k, band])
            best = max(best, score[k])
        likely = np.flatnonzero(score >= best - NEGLIGIBLE)
        posteriors = np.exp(score[likely] - best)
        posteriors /= posteriors.sum()  # Eq. 12
        for band in hidden:
            estimate = 0.0
            for n, k in enumerate(likely):
                estimate += posteriors[n] * min(frames[t, band], means[k, band])  # Eq. 13
            filled[t, band] = estimate
    return filled
