"""Max-VQ: the pairs of codewords that best explain each frame of a mixture, and the masks that follow from them.

After Raj, Singh and Smaragdis, Eqs. 6 to 8. Frames are natural logarithms of powers, shaped (frames, bands).
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from talkover.audio import Samples
from talkover.separation.codebooks import BLOCK, Codebook
from talkover.separation.normal import log_cdf

type Gaussians = tuple[Samples, Samples, Samples, Samples]  # means, 1/σ, log(1/σ) and weights

SLACK = 0.9999  # so that rounding never lifts a bound above the cost that it bounds
FAST = {"reassoc", "contract", "nsz", "nnan", "arcp"}
DB = np.log(10) / 10
GAIN_STEPS, GAIN_STRIDE, GAIN_FRAMES = 4, 4, range(32, 200)
WIDEST_RATIO = 25 * DB


class Pairs(NamedTuple):
    """Each is shaped (frames, count), with the best pair first."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]
    costs: Samples  # minus the logarithm of Eq. 7, without the Gaussian's constant


def best_pairs(frames: Samples, first: Codebook, second: Codebook, count: int = 1, prune: bool = True) -> Pairs:
    """Eq. 8, exactly: the `count` likeliest pairs for each frame. Without `prune`, every pair is tried."""
    scale = 1 / np.sqrt(first.pooled_variance + second.pooled_variance)  # 1 / sqrt(2Σ), with Σ their mean
    z, x, y = (np.ascontiguousarray(one * scale, np.float32) for one in (frames, first.means, second.means))
    peaks = np.ascontiguousarray(np.maximum.reduceat(y, np.arange(0, len(y), BLOCK)))
    x_priors, y_priors = (-np.log(book.weights, dtype=np.float32) for book in (first, second))
    found, costs = _search(z, x, y, x_priors, y_priors, peaks, min(count, len(x) * len(y)), prune)
    return Pairs(*np.divmod(found, len(y)), costs)


def binary_mask(pairs: Pairs, first: Codebook, second: Codebook) -> NDArray[np.bool_]:
    """(frames, bands): true where the best pair gives a band to the first voice."""
    return first.means[pairs.first[:, 0]] > second.means[pairs.second[:, 0]]


def soft_mask(frames: Samples, pairs: Pairs, first: Codebook, second: Codebook, temperature: float = 1.0) -> Samples:
    """(frames, bands): the chance that the first voice is the louder, summed over `pairs` by their posteriors.

    The pairs are scored anew, each Gaussian with its own variances: the larger of two has the density N₁Φ₂ + N₂Φ₁.
    Neighbouring bands are far from independent, so a `temperature` above one gives truer posteriors.
    """

    def parts(book: Codebook) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return book.means, book.variances**-0.5, np.log(book.variances) / -2, book.weights

    frames = np.ascontiguousarray(frames, np.float32)
    return _soft_mask(frames, pairs.first, pairs.second, parts(first), parts(second), temperature)


def estimate_gains(frames: Samples, first: Codebook, second: Codebook) -> tuple[float, float]:
    """What to pass to each codebook's `shifted`, so that it is as loud as its voice's share of `frames`.

    The shares depend on the gains, so the two are found in turn. The likeliest gains would be worse: most bands are
    faint, and they match the background noise of the samples, not the voices.
    """
    powers, gains = np.exp(frames), np.zeros(2)
    own = [_level(np.exp(book.means + book.variances / 2).sum(axis=1), book.weights) for book in (first, second)]
    stride = max(min(len(frames) // GAIN_FRAMES.start, GAIN_STRIDE), len(frames) // GAIN_FRAMES.stop, 1)
    frames, powers = frames[::stride], powers[::stride]
    for _ in range(GAIN_STEPS):
        books = first.shifted(gains[0]), second.shifted(gains[1])
        mask = soft_mask(frames, best_pairs(frames, *books, 8), *books, frames.shape[1] / 20)
        gains = np.subtract([_level((share * powers).sum(axis=1)) for share in (mask, 1 - mask)], own)
        gains = np.maximum(gains, gains.max() - WIDEST_RATIO)
    return float(gains[0]), float(gains[1])


def _level(powers: Samples, weights: Samples | float = 1.0) -> float:
    """The logarithm of a mean power in which frames count by their amplitude, so that pauses do not."""
    amplitudes = np.sqrt(powers, dtype=np.float64) + 1e-15
    return 2 * float(np.log((weights * amplitudes**2).sum() / (weights * amplitudes).sum()))


@njit(cache=True, fastmath=FAST, nogil=True)
def _soft_mask(
    frames: Samples, ks: NDArray[np.intp], js: NDArray[np.intp], first: Gaussians, second: Gaussians, temperature: float
) -> Samples:
    (x, x_scales, x_heights, x_weights), (y, y_scales, y_heights, y_weights) = first, second
    mask = np.empty_like(frames)
    chances, scores = np.empty((ks.shape[1], frames.shape[1]), np.float32), np.empty(ks.shape[1])
    for t in range(len(frames)):
        for n in range(ks.shape[1]):
            k, j, likelihood = ks[t, n], js[t, n], 0.0
            for band in range(frames.shape[1]):
                u, v = (
                    (frames[t, band] - x[k, band]) * x_scales[k, band],
                    (frames[t, band] - y[j, band]) * y_scales[j, band],
                )
                x_louder = x_heights[k, band] - u * u / 2 + log_cdf(v)
                y_louder = y_heights[j, band] - v * v / 2 + log_cdf(u)
                likelier = 1 / (1 + np.exp(-abs(x_louder - y_louder)))
                chances[n, band] = likelier if x_louder > y_louder else 1 - likelier
                likelihood += max(x_louder, y_louder) - np.log(likelier)
            scores[n] = likelihood / temperature + np.log(x_weights[k] * y_weights[j])
        posteriors = np.exp(scores - scores.max())
        mask[t] = (posteriors / posteriors.sum()).astype(np.float32) @ chances
    return np.minimum(mask, np.float32(1))


@njit(fastmath=FAST)
def _subtract(z: Samples, codewords: Samples, gaps: Samples, excess: Samples) -> None:
    """Fill in each codeword's gaps from `z`, and the least that any pair which holds it loses by being too loud."""
    for k in range(len(codewords)):
        total = np.float32(0)
        for band in range(len(z)):
            gaps[k, band] = codewords[k, band] - z[band]
            total += max(gaps[k, band], np.float32(0)) ** 2
        excess[k] = total


@njit(fastmath=FAST, forceinline=True)
def _misfit(u: Samples, k: int, v: Samples, j: int) -> np.float32:
    total = np.float32(0)
    for band in range(u.shape[1]):
        total += max(u[k, band], v[j, band]) ** 2
    return total


@njit(cache=True)
def _keep(found: NDArray[np.intp], costs: Samples, pair: int, cost: float) -> None:
    """Put a pair in its place among the best so far. Of equal costs, the lower number comes first."""
    at = len(found) - 1
    if (cost, pair) < (costs[at], found[at]) and pair not in found:
        while at and (cost, pair) < (costs[at - 1], found[at - 1]):
            found[at], costs[at] = found[at - 1], costs[at - 1]
            at -= 1
        found[at], costs[at] = pair, cost


@njit(cache=True, fastmath=FAST, nogil=True)
def _search(
    frames: Samples,
    x: Samples,
    y: Samples,
    x_priors: Samples,
    y_priors: Samples,
    peaks: Samples,
    count: int,
    prune: bool,
) -> tuple[NDArray[np.intp], Samples]:
    """A pair's misfit has two parts, from the bands where it is too loud and from those where it is too soft.

    Either codeword alone bounds the first. One codeword and the peaks of the other's block bound the second.
    """
    found = np.full((len(frames), count), -1, np.intp)
    costs = np.full((len(frames), count), np.inf, np.float32)
    u, v, lack, block_lack = np.empty_like(x), np.empty_like(y), np.empty_like(x[:1]), np.empty_like(peaks)
    x_excess, y_excess = np.empty_like(x_priors), np.empty_like(y_priors)
    block_priors = np.array([y_priors[b * BLOCK : (b + 1) * BLOCK].min() for b in range(len(peaks))])
    block_bounds, least_prior = np.empty_like(block_priors), y_priors.min()
    for t in range(len(frames)):
        best, least = found[t], costs[t]
        _subtract(frames[t], x, u, x_excess)
        _subtract(frames[t], y, v, y_excess)
        for b in range(len(peaks)):
            block_bounds[b] = np.inf
            for j in range(b * BLOCK, min((b + 1) * BLOCK, len(y))):
                block_bounds[b] = min(block_bounds[b], y_excess[j] + y_priors[j])
            for band in range(x.shape[1]):
                block_lack[b, band] = min(peaks[b, band] - frames[t, band], np.float32(0))
        if t:  # the last frame's pairs are a good first guess, and a good guess prunes early
            for pair in found[t - 1]:
                k, j = divmod(pair, len(y))
                _keep(best, least, pair, _misfit(u, k, v, j) + (x_priors[k] + y_priors[j]))
        limit = least[-1] / SLACK if prune else np.inf
        for k in np.argsort(x_excess + x_priors):
            if x_excess[k] + x_priors[k] + least_prior > limit:
                break
            for band in range(x.shape[1]):
                lack[0, band] = min(u[k, band], np.float32(0))
            for b in range(len(peaks)):
                bound = x_priors[k] + max(x_excess[k] + block_priors[b], block_bounds[b])
                shortfall = _misfit(lack, 0, block_lack, b) if prune and bound <= limit else np.float32(0)
                if bound + shortfall > limit:
                    continue
                for j in range(b * BLOCK, min((b + 1) * BLOCK, len(y))):
                    priors = x_priors[k] + y_priors[j]
                    if max(x_excess[k], y_excess[j]) + shortfall + priors <= limit:
                        cost = _misfit(u, k, v, j) + priors
                        if cost <= least[-1]:
                            _keep(best, least, k * len(y) + j, cost)
                            limit = least[-1] / SLACK if prune else np.inf
    return found, costs
