import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_ndtr, softmax
from scipy.stats import norm

from talkover.separation.codebooks import Codebook, fit_codebook
from talkover.separation.normal import log_cdf
from talkover.separation.pair_search import DB, best_pairs, binary_mask, estimate_gains, soft_mask
from talkover.separation.reconstruction import reconstruct

seeds = st.integers(0, 2**32 - 1)


def random_codebook(rng, size, bands):
    """Neighbours are alike, as in a fitted codebook, so that whole blocks do get ruled out."""
    means = rng.normal(0, 1, (size, bands)).cumsum(axis=0) + rng.normal(0, 2, bands)
    parts = rng.dirichlet(np.full(size, 2)), means, rng.uniform(0.3, 2, (size, bands))
    return Codebook(*(part.astype(np.float32) for part in parts))


def drawn(rng, codebook, count):
    which = rng.choice(len(codebook), count, p=codebook.weights / codebook.weights.sum(dtype=float).astype(np.float32))
    return rng.normal(codebook.means[which], np.sqrt(codebook.variances[which])).astype(np.float32)


@given(seeds, st.integers(1, 90), st.integers(1, 90), st.integers(1, 45), st.integers(1, 12))
def test_branch_and_bound_finds_the_pairs_of_exhaustive_search(seed, size, other_size, bands, count):
    rng = np.random.default_rng(seed)
    first, second = random_codebook(rng, size, bands), random_codebook(rng, other_size, bands)
    frames = np.maximum(drawn(rng, first, 12), drawn(rng, second, 12))
    pairs = best_pairs(frames, first, second, count)
    np.testing.assert_array_equal(pairs, best_pairs(frames, first, second, count, prune=False))

    gaps = frames[:, None, None] - np.maximum(first.means[:, None], second.means).astype(float)
    costs = (gaps**2 / (first.pooled_variance + second.pooled_variance)).sum(axis=3)
    costs -= np.log(np.outer(first.weights, second.weights))
    np.testing.assert_allclose(pairs.costs, np.sort(costs.reshape(12, -1))[:, :count], rtol=1e-3, atol=1e-3)
    np.testing.assert_allclose(pairs.costs, costs[np.arange(12)[:, None], *pairs[:2]], rtol=1e-3, atol=1e-3)


def test_planted_codewords_give_their_mask():
    rng = np.random.default_rng(0)
    means = rng.normal(0, 4, (2, 50, 30)).astype(np.float32)
    first, second = (Codebook(np.full(50, 0.02, np.float32), own, np.ones_like(own)) for own in means)
    k, j = rng.integers(50, size=(2, 40))
    pairs = best_pairs(np.maximum(means[0, k], means[1, j]), first, second)
    np.testing.assert_array_equal([pairs.first[:, 0], pairs.second[:, 0]], [k, j])
    np.testing.assert_array_equal(binary_mask(pairs, first, second), means[0, k] > means[1, j])


def test_the_soft_mask_is_the_chance_of_being_louder():
    """Among sampled bands that it gives a chance p, the first voice is the louder in a share p."""
    rng = np.random.default_rng(1)
    first = random_codebook(rng, 5, 4)
    second = first.shifted(rng.normal(0, 1, 4))  # near enough that every chance occurs
    x, y = drawn(rng, first, 10_000), drawn(rng, second, 10_000)
    frames = np.maximum(x, y)
    mask = soft_mask(frames, best_pairs(frames, first, second, 25), first, second)
    for low in np.arange(0, 1, 0.2):
        alike = (mask >= low) & (mask <= low + 0.2)
        assert (x > y)[alike].mean() == pytest.approx(mask[alike].mean(), abs=0.04)


@pytest.mark.parametrize("gains_db", [(0, 0), (6, -4), (-10, -2)])
def test_planted_gains_are_found(gains_db):
    rng = np.random.default_rng(2)
    means = rng.normal(-8, 3, (2, 12, 60)).clip(max=-4).astype(np.float32)
    books = [Codebook(np.full(12, 1 / 12, np.float32), own, np.full_like(own, 0.2)) for own in means]
    frames = np.logaddexp(*(drawn(rng, book.shifted(db * DB), 400) for book, db in zip(books, gains_db, strict=True)))
    np.testing.assert_allclose(np.divide(estimate_gains(frames, *books), DB), gains_db, atol=1.5)


def test_the_table_of_log_cdfs_is_exact_enough():
    places = np.linspace(-40, 12, 999)
    np.testing.assert_allclose([log_cdf(u) for u in places], log_ndtr(places), atol=2e-4)


@given(seeds, st.integers(1, 40), st.integers(1, 30))
def test_reconstruction_follows_the_equations(seed, size, bands):
    rng = np.random.default_rng(seed)
    book = random_codebook(rng, size, bands)
    voice = drawn(rng, book, 6)
    reliable = rng.random(voice.shape) < np.linspace(0, 1, 6)[:, None]
    frames = np.where(reliable, voice, voice + rng.exponential(2, voice.shape)).astype(np.float32)

    gaussians, z = norm(book.means, np.sqrt(book.variances)), frames[:, None]
    joint = np.where(reliable[:, None], gaussians.logpdf(z), gaussians.logcdf(z)).sum(axis=2) + np.log(book.weights)
    expected = (softmax(joint, axis=1)[..., None] * np.minimum(z, book.means)).sum(axis=1)
    np.testing.assert_allclose(reconstruct(frames, reliable, book), np.where(reliable, frames, expected), atol=0.01)


def test_fitting_recovers_planted_gaussians():
    rng = np.random.default_rng(3)
    frames = np.vstack([rng.normal(-9, 0.5, (3000, 5)), rng.normal(2, 1.5, (1000, 5))])
    book = fit_codebook(frames, 2)
    order = book.means[:, 0].argsort()
    np.testing.assert_allclose(book.weights[order], [0.75, 0.25], atol=0.001)
    np.testing.assert_allclose(book.means[order].T, [[-9, 2]] * 5, atol=0.15)
    np.testing.assert_allclose(book.variances[order].T, [[0.25, 2.25]] * 5, rtol=0.15)


@pytest.mark.parametrize(("count", "most"), [(1, 1), (7, 1), (400, 50)])
def test_few_frames_get_few_gaussians(count, most):
    book = fit_codebook(np.random.default_rng(4).normal(size=(count, 20)))
    assert most * 0.8 <= len(book) <= most
    assert book.variances.min() > 0


def test_frames_that_are_all_alike_get_one_gaussian():
    np.testing.assert_allclose(fit_codebook(np.full((500, 6), -3.0)).means, np.full((1, 6), -3), rtol=1e-5)
