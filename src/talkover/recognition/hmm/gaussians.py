"""Mixtures of diagonal Gaussians: fitting one, and scoring many at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

LEAST_FRAMES = 12  # for each Gaussian
PRIOR_FRAMES = 8  # of the whole mixture's variance, which steady a Gaussian that has few of its own
UNUSED = -1e4  # the log weight of a Gaussian that there were too few frames for
STEPS = 4
TILE_STATES, TILE_FRAMES = 64, 128  # products this small stay in the cache, and BLAS does not repack them


class Mixtures(NamedTuple):
    log_weights: np.ndarray  # (states, gaussians)
    means: np.ndarray  # (states, gaussians, features)
    variances: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Mixtures]) -> Mixtures:
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    def one_by_one(self) -> Mixtures:
        """Each Gaussian as a state of its own."""
        return Mixtures(*(array.reshape(-1, 1, *array.shape[2:]) for array in self))

    def of_features(self, features: slice) -> Mixtures:
        return Mixtures(self.log_weights, self.means[..., features], self.variances[..., features])


class Scorer:
    """Scores a state by its best Gaussian. A log density is linear in (x², x, 1), so all take one matrix product."""

    def __init__(self, mixtures: Mixtures) -> None:
        terms, self.states = _terms(mixtures), len(mixtures.means)
        terms = np.pad(terms, ((0, -self.states % TILE_STATES), (0, 0), (0, 0)))
        self.tiles = np.ascontiguousarray(terms.reshape(-1, TILE_STATES, *terms.shape[1:]).transpose(0, 2, 3, 1))

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """(frames, states)"""
        powers, scores = _powers(frames), np.empty((len(frames), len(self.tiles), TILE_STATES), np.float32)
        for n, tile in enumerate(self.tiles):
            for start in range(0, len(frames), TILE_FRAMES):
                (powers[start : start + TILE_FRAMES] @ tile).max(axis=0, out=scores[start : start + TILE_FRAMES, n])
        return scores.reshape(len(frames), -1)[:, : self.states]


def fit_mixture(frames: np.ndarray, count: int, floor: np.ndarray) -> Mixtures:
    """One state's mixture, by EM, splitting the heaviest Gaussian until there are `count`."""
    prior, powers = frames.var(axis=0), _powers(frames)
    shares = np.ones((len(frames), 1), np.float32)
    mixture = _estimated(frames, shares, prior, floor)
    for _ in range(min(count, len(frames) // LEAST_FRAMES) - 1):
        heaviest = int(mixture.log_weights.argmax())
        centred = (frames - mixture.means[0, heaviest]) * np.sqrt(shares[:, [heaviest]])
        half = shares[:, heaviest] * (centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0)
        shares[:, heaviest] -= half
        shares = np.column_stack([shares, half])
        for _ in range(STEPS):
            mixture = _estimated(frames, shares, prior, floor)
            shares = softmax(_terms(mixture)[0] @ powers.T, axis=0).T
    used = np.minimum(np.arange(count), shares.shape[1] - 1)
    log_weights, means, variances = (array[:, used] for array in mixture)
    log_weights[:, shares.shape[1] :] = UNUSED
    return Mixtures(log_weights, means, variances)


def _estimated(frames: np.ndarray, shares: np.ndarray, prior: np.ndarray, floor: np.ndarray) -> Mixtures:
    counts = shares.sum(axis=0)[:, None] + np.float32(1e-6)
    means = shares.T @ frames / counts
    variances = (shares.T @ frames**2 - counts * means**2 + PRIOR_FRAMES * prior) / (counts + PRIOR_FRAMES)
    return Mixtures(np.log(counts / len(frames)).T, means[None], np.maximum(variances, floor)[None])


def _terms(mixtures: Mixtures) -> np.ndarray:
    log_weights, means, variances = mixtures
    scaled = means / variances
    constants = log_weights - 0.5 * (means * scaled + np.log(variances * np.float32(2 * np.pi))).sum(axis=-1)
    return np.concatenate([-0.5 / variances, scaled, constants[..., None]], axis=-1, dtype=np.float32)


def _powers(frames: np.ndarray) -> np.ndarray:
    return np.concatenate([frames**2, frames, np.ones((len(frames), 1))], axis=1, dtype=np.float32)
