import numpy as np
import pytest
from sklearn.decomposition import non_negative_factorization

from talkover.separation.factorisation import activate, divergence, factorise
from talkover.separation.nmf import Analysis, Tuning


@pytest.fixture
def planted():
    rng = np.random.default_rng(0)
    return rng.gamma(0.3, size=(600, 6)).astype(np.float32), rng.gamma(0.5, size=(6, 40)).astype(np.float32)


def test_activations_of_known_bases_are_recovered(planted):
    activations, bases = planted
    np.testing.assert_allclose(activate(activations @ bases, bases, 500), activations, atol=0.03)


def test_a_step_is_scikit_learns(planted):
    spectra = np.matmul(*planted) + np.float32(0.1)
    start = factorise(spectra, 6, 0)
    ours = np.matmul(*factorise(spectra, 6, 20))
    theirs = non_negative_factorization(spectra, *start, 6, init="custom", solver="mu", beta_loss=1, max_iter=20, tol=0)
    np.testing.assert_allclose(ours, theirs[0] @ theirs[1], rtol=1e-2)


def test_the_divergence_falls_at_every_step_and_nearly_to_nothing(planted):
    spectra = np.matmul(*planted)
    divergences = [divergence(spectra, np.matmul(*factorise(spectra, 8, steps))) for steps in (*range(8), 300)]
    assert np.all(np.diff(divergences) < 0)
    assert divergences[-1] < divergences[0] / 500


def test_sparsity_leaves_fewer_bases_active(planted):
    spectra = np.matmul(*planted)
    dense, sparse = (factorise(spectra, 30, 100, sparsity)[0] for sparsity in (0, 2))
    assert (sparse > 0.01).mean() < 0.7 * (dense > 0.01).mean()


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_rows_turn_back_into_their_spectrogram(frames):
    analysis = Analysis(Tuning(bands=513, frames=frames, weighting=0.5, exponent=0.7))
    power = np.random.default_rng(1).uniform(0.1, 1, (3, 513)).astype(np.float32)
    np.testing.assert_allclose(analysis.power(analysis.rows(power)), power, rtol=1e-3)
