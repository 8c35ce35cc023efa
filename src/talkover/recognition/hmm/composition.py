"""The Gaussians of the sum of two sounds, from the Gaussians of each: Eq. 3 of Takiguchi and Nishimura.

Features are cepstra, then optionally their differences. A difference of the sum is the two differences, weighted in
each band by that sound's share of the power.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from talkover.recognition.hmm.gaussians import Mixtures

DRAWS = 48

# Means and variances, each shaped (Gaussians, 1 or 2, cepstra).
type Gaussians = tuple[np.ndarray, np.ndarray]
# For each of the first Gaussians in turn, its sums with all of the second. The array is the cosine transform.
type Approximation = Callable[[Gaussians, Gaussians, np.ndarray], Iterator[Gaussians]]


def amplified(mixtures: Mixtures, log_gains: np.ndarray | float, cosines: np.ndarray) -> Mixtures:
    """With the power in each band multiplied. The paper's k is such a gain, and so is a channel."""
    means = mixtures.means.copy()
    means[..., : len(cosines)] += cosines @ np.broadcast_to(log_gains, cosines.shape[1])
    return mixtures._replace(means=means)


def compose(first: Mixtures, second: Mixtures, cosines: np.ndarray, approximation: Approximation) -> Mixtures:
    """A state for each pair of states, the second's counting faster, with a Gaussian for each pair of Gaussians."""
    (states, count, size), (other_states, other_count, _) = first.means.shape, second.means.shape
    shape = (-1, size // len(cosines), len(cosines))
    own, other = ((one.means.reshape(shape), one.variances.reshape(shape)) for one in (first, second))
    moments = np.empty((2, states, other_states, count, other_count, size), np.float32)
    for n, summed in enumerate(approximation(own, other, cosines)):
        moments[:, n // count, :, n % count] = np.reshape(summed, (2, other_states, other_count, size))
    log_weights = first.log_weights[:, None, :, None] + second.log_weights[None, :, None, :]
    means, variances = moments.reshape(2, states * other_states, -1, size)
    return Mixtures(log_weights.reshape(states * other_states, -1), means, variances)


def lognormal(first: Gaussians, second: Gaussians, cosines: np.ndarray) -> Iterator[Gaussians]:
    """The paper's way: add means and covariances as powers, and take the sum to be log-normal again."""
    products = (cosines[:, :, None] * cosines[:, None, :]).reshape(len(cosines), -1)

    def spectral(gaussians: Gaussians) -> tuple[np.ndarray, ...]:
        means, covariances = gaussians[0] @ cosines, gaussians[1] @ products
        powers = np.exp(means[:, 0] + gaussians[1][:, 0] @ cosines**2 / 2)
        covariances[:, 0] = np.expm1(covariances[:, 0])  # as a share of the product of the mean powers
        return powers, means[:, 1:], covariances

    def weighted(covariances: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return covariances * (shares[:, :, None] * shares[:, None, :]).reshape(len(shares), 1, -1)

    other_powers, other_slopes, other_covariances = spectral(second)
    for powers, slopes, covariances in zip(*spectral(first), strict=True):
        total = powers + other_powers
        shares, other_shares = powers / total, other_powers / total
        summed = weighted(covariances, shares) + weighted(other_covariances, other_shares)
        summed[:, 0] = np.log1p(summed[:, 0])
        statics = np.log(total) - summed[:, 0, :: len(powers) + 1] / 2
        means = np.hstack([statics[:, None], shares[:, None] * slopes + other_shares[:, None] * other_slopes])
        shape = (len(total), -1, len(cosines))
        yield (_rows(means) @ cosines.T).reshape(shape), (_rows(summed) @ products.T).reshape(shape)


def sampled(first: Gaussians, second: Gaussians, cosines: np.ndarray) -> Iterator[Gaussians]:
    """Draw points from both Gaussians, add them as powers, and measure the sums."""
    draws = _draws(len(cosines))

    def drawn(gaussians: Gaussians, source: int) -> np.ndarray:
        """(1 or 2, draws, Gaussians, bands): powers, and their rates of change."""
        means, variances = (moment.transpose(1, 0, 2)[:, None] for moment in gaussians)
        points = (means + np.sqrt(variances) * draws[: len(means), source, :, None]) @ cosines
        points[0] = np.exp(points[0])
        points[1:] *= points[0]
        return points

    own, others = drawn(first, 0), drawn(second, 1)
    sums, average = np.empty_like(others), np.full(DRAWS, 1 / DRAWS, np.float32)
    for n in range(own.shape[2]):
        np.add(others, own[:, :, n, None], out=sums)
        sums[1:] /= sums[0]
        np.log(sums[0], out=sums[0])
        points = (_rows(sums) @ cosines.T).reshape(len(sums), DRAWS, -1)
        means = average @ points
        points -= means[:, None]
        variances = average @ np.square(points, out=points)
        shape = (len(sums), -1, len(cosines))
        yield means.reshape(shape).transpose(1, 0, 2), variances.reshape(shape).transpose(1, 0, 2)


APPROXIMATIONS: dict[str, Approximation] = {"lognormal": lognormal, "sampled": sampled}


@cache
def _draws(size: int) -> np.ndarray:
    """(statics and differences, two sources, DRAWS, size), whitened so that so few have exactly the right moments."""
    draws = np.random.default_rng(0).standard_normal((2, DRAWS, 2 * size))
    white = np.linalg.qr(draws - draws.mean(axis=1, keepdims=True))[0] * np.sqrt(DRAWS)
    return white.reshape(2, DRAWS, 2, size).transpose(0, 2, 1, 3).astype(np.float32)


def _rows(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1, array.shape[-1])
