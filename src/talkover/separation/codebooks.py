"""A voice's log spectra as a mixture of diagonal Gaussians (Raj, Singh and Smaragdis, Eq. 10).

Its means are the codewords of max-VQ. Frames are natural logarithms of powers, shaped (frames, bands).
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from talkover.audio import Samples

BLOCK = 16  # this many like codewords lie side by side, so that the search can rule them out together
FRAMES_A_GAUSSIAN = 8
LLOYD_STEPS, EM_STEPS = 8, 2
BORROWED_FRAMES = 8  # each Gaussian's variance leans on the pooled one, as if by this many frames
LEAST_VARIANCE = 0.05
CHUNK = 2048


@dataclass(frozen=True)
class Codebook:
    weights: Samples  # (size,)
    means: Samples  # (size, bands)
    variances: Samples  # (size, bands)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def pooled_variance(self) -> Samples:
        return self.weights @ self.variances

    def shifted(self, gain: float | Samples) -> Codebook:
        """The same voice with exp(`gain`) times the power, in all bands or in each."""
        return replace(self, means=(self.means + gain).astype(np.float32))

    def log_joint(self, frames: Samples, counted: NDArray[np.bool_] | None = None) -> Samples:
        """log P(k, frame), shaped (frames, size), over all bands or only those `counted` in each frame."""
        centre = self.weights @ self.means  # small numbers keep the expanded square exact enough
        frames, means = frames - centre, self.means - centre
        heights = -(np.log(2 * np.pi * self.variances) + means**2 / self.variances) / 2
        if counted is None:
            constants = heights.sum(axis=1)
        else:
            frames, constants = frames * counted, counted @ heights.T
        slopes = np.hstack([means / self.variances, -0.5 / self.variances])
        return np.hstack([frames, frames**2]) @ slopes.T + (constants + np.log(self.weights))


def fit_codebook(frames: Samples, size: int = 1024, seed: int = 0) -> Codebook:
    """K-means, then EM. There are fewer than `size` Gaussians if the frames are too few to fill them."""
    frames = np.asarray(frames, np.float32)
    size = max(min(size, len(frames) // FRAMES_A_GAUSSIAN), 1)
    means = frames[np.random.default_rng(seed).choice(len(frames), size, replace=False)]
    squares = frames**2
    for _ in range(LLOYD_STEPS):
        shares = _nearest(frames, means)
        counts = shares.sum(axis=1)
        means = (shares @ frames)[counts > 0] / counts[counts > 0, None]
    codebook = _estimated(shares, frames, squares)
    for _ in range(EM_STEPS):
        codebook = _estimated(_posteriors(frames, codebook), frames, squares)
    order = _like_with_like(codebook.means, np.arange(len(codebook)))
    return Codebook(codebook.weights[order], codebook.means[order], codebook.variances[order])


def _chunks(frames: Samples) -> list[Samples]:
    return [frames[start : start + CHUNK] for start in range(0, len(frames), CHUNK)]


def _nearest(frames: Samples, means: Samples) -> sparse.csc_array:
    """(size, frames), with a one at each frame's nearest mean."""
    half_norms = (means**2).sum(axis=1) / 2
    labels = np.concatenate([(chunk @ means.T - half_norms).argmax(axis=1) for chunk in _chunks(frames)])
    ones = np.ones(len(frames), np.float32)
    return sparse.csc_array((ones, labels, np.arange(len(frames) + 1)), (len(means), len(frames)))


def _posteriors(frames: Samples, codebook: Codebook) -> sparse.csc_array:
    """(size, frames). Nearly all are negligible, and are left out."""
    parts = []
    for chunk in _chunks(frames):
        scores = codebook.log_joint(chunk)
        scores -= scores.max(axis=1, keepdims=True)
        rows, columns = np.divmod(np.flatnonzero(scores > -7), len(codebook))
        chances = np.exp(scores[rows, columns])
        chances /= np.bincount(rows, chances)[rows]
        parts.append(sparse.csr_array((chances, (rows, columns)), scores.shape))
    return sparse.vstack(parts).T


def _estimated(shares: sparse.csc_array, frames: Samples, squares: Samples) -> Codebook:
    counts = shares.sum(axis=1)
    kept = counts > 0.5
    counts, sums = counts[kept, None], (shares @ frames)[kept]
    scatter = np.maximum((shares @ squares)[kept] - sums**2 / counts, 0)
    pooled = scatter.sum(axis=0) / max(counts.sum() - len(counts), 1)
    variances = (scatter + BORROWED_FRAMES * pooled) / (counts + BORROWED_FRAMES - 1)
    return Codebook(counts[:, 0] / counts.sum(), sums / counts, np.maximum(variances, LEAST_VARIANCE))


def _like_with_like(means: Samples, members: NDArray[np.intp]) -> NDArray[np.intp]:
    """Halve the codewords along their widest direction, again and again, down to blocks."""
    if len(members) <= BLOCK:
        return members
    centred = means[members] - means[members].mean(axis=0)
    places = centred @ centred[(centred**2).sum(axis=1).argmax()]
    for _ in range(4):  # power iteration
        places = centred @ (places @ centred) / (np.abs(places).max() + 1e-9)
    members = members[places.argsort(kind="stable")]
    half = -(-len(members) // (2 * BLOCK)) * BLOCK
    return np.concatenate([_like_with_like(means, members[:half]), _like_with_like(means, members[half:])])
