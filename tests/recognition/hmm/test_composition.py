import numpy as np
import pytest

from talkover.recognition.hmm.composition import amplified, compose, lognormal, sampled
from talkover.recognition.hmm.front_end import WIDE
from talkover.recognition.hmm.gaussians import Mixtures

COSINES, SIZE = WIDE.cosines, WIDE.size


def voice(seed, spread, states=1, gaussians=1):
    rng = np.random.default_rng(seed)
    shape, falling = (states, gaussians, 2 * SIZE), np.tile(1 / np.sqrt(1 + np.arange(SIZE)), 2)
    pace = np.repeat([1, 0.1], SIZE)
    means, deviations = rng.normal(size=shape) * 4 * falling * pace, rng.uniform(0.7, 1.3, shape) * spread * falling
    return Mixtures(*map(np.float32, (np.log(rng.dirichlet([1] * gaussians, states)), means, deviations**2)))


def monte_carlo(first, second, k):
    """Draw short trajectories, add their powers, and take the differences numerically."""
    rng, step = np.random.default_rng(0), 1e-4
    x, y = (rng.normal(one.means[0, 0], one.variances[0, 0] ** 0.5, (40_000, 2 * SIZE)) for one in (first, second))

    def cepstra(time):
        own, other = (np.exp((one[:, :SIZE] + time * one[:, SIZE:]) @ COSINES) for one in (x, y))
        return np.log(own + k * other) @ COSINES.T

    points = np.hstack([cepstra(0), (cepstra(step) - cepstra(0)) / step])
    return points.mean(axis=0), points.std(axis=0)


@pytest.mark.parametrize("k", [0.1, 1, 5])
@pytest.mark.parametrize(
    ("approximation", "spread", "tolerance"), [(lognormal, 0.5, 0.05), (sampled, 0.5, 0.1), (sampled, 3, 0.25)]
)
def test_agrees_with_monte_carlo(approximation, spread, tolerance, k):
    first, second = voice(1, spread), voice(2, spread)
    means, deviations = monte_carlo(first, second, k)
    composed = compose(first, amplified(second, np.log(k), COSINES), COSINES, approximation)
    assert np.abs((composed.means[0, 0] - means) / deviations).max() < tolerance
    assert np.sqrt(composed.variances[0, 0]) == pytest.approx(deviations, rel=tolerance)


@pytest.mark.parametrize("approximation", [lognormal, sampled])
def test_the_louder_voice_hides_the_other_in_every_pair_of_states(approximation):
    first, second = voice(1, 1, states=3, gaussians=2), voice(2, 1, states=5, gaussians=4)
    shape = (3, 5, 2, 4, -1)
    for sources, kept in (
        ((first, amplified(second, -30, COSINES)), [array[:, None, :, None] for array in first[1:]]),
        ((amplified(first, -30, COSINES), second), [array[None, :, None, :] for array in second[1:]]),
    ):
        composed = compose(*sources, COSINES, approximation)
        assert np.allclose(composed.means.reshape(shape), kept[0], atol=1e-3)
        assert np.allclose(composed.variances.reshape(shape), kept[1], atol=1e-3)
    weights = np.einsum("am,bn->abmn", np.exp(first.log_weights), np.exp(second.log_weights))
    assert np.allclose(np.exp(composed.log_weights).reshape(weights.shape), weights)
