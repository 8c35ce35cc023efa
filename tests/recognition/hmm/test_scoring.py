import numpy as np
import pytest
from scipy.signal import resample_poly
from scipy.stats import norm

from talkover.audio import RATE
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.recognition.hmm import front_end
from talkover.recognition.hmm.front_end import PAPER, WIDE
from talkover.recognition.hmm.gaussians import Mixtures, Scorer, fit_mixture
from talkover.recognition.hmm.marginal import marginal_scores


def mixtures(rng, states, size):
    shape = (states, 3, size)
    arrays = np.log(rng.dirichlet([1] * 3, states)), rng.uniform(1, 3, shape), rng.uniform(0.5, 2, shape)
    return Mixtures(*map(np.float32, arrays))


def test_a_state_scores_as_its_best_gaussian():
    rng = np.random.default_rng(0)
    models, frames = mixtures(rng, 70, 5), rng.normal(size=(130, 5))
    each = norm.logpdf(frames[:, None, None], models.means, models.variances**0.5).sum(axis=-1) + models.log_weights
    assert np.allclose(Scorer(models)(frames), each.max(axis=-1), atol=1e-3)


@pytest.mark.parametrize("hard", [True, False])
def test_marginal_scores_follow_their_formula(hard):
    rng = np.random.default_rng(0)
    models, frames, mask = mixtures(rng, 4, 6), rng.uniform(0, 4, (9, 6)), rng.random((9, 6))
    frames, mask = np.float32(frames), np.float32(mask.round() if hard else mask)
    heard, own, normal = frames[:, None, None], mask[:, None, None], norm(models.means, models.variances**0.5)
    bounded = np.log(own * normal.pdf(heard) + (1 - own) * normal.cdf(heard) / (1 + heard))
    each = bounded[..., :4].sum(axis=-1) + (own * normal.logpdf(heard))[..., 4:].sum(axis=-1) + models.log_weights
    assert np.allclose(marginal_scores(frames, mask, models, bands=4), each.max(axis=-1), atol=0.03)


def test_fitting_finds_planted_gaussians():
    rng = np.random.default_rng(0)
    frames = np.float32(np.vstack([rng.normal([0, 0], 1, (3000, 2)), rng.normal([8, 3], 0.5, (1000, 2))]))
    log_weights, means, variances = (array[0] for array in fit_mixture(frames, 2, np.zeros(2)))
    order = np.argsort(-log_weights)
    assert np.allclose(np.exp(log_weights[order]), [0.75, 0.25], atol=0.01)
    assert np.allclose(means[order], [[0, 0], [8, 3]], atol=0.1)
    assert np.allclose(variances[order], [[1, 1], [0.25, 0.25]], atol=0.15)


def test_a_few_frames_fill_only_one_gaussian():
    mixture = fit_mixture(np.ones((5, 2), np.float32), 4, np.full(2, 0.1))
    assert np.exp(mixture.log_weights[0]) == pytest.approx([1, 0, 0, 0])
    assert np.allclose(mixture.variances, 0.1)


def test_frames_do_not_depend_on_where_reading_starts(monkeypatch):
    track = Track.of(np.random.default_rng(0).normal(0, 0.05, RATE).astype(np.float32))
    whole = WIDE.powers(track, Span(0, RATE))
    monkeypatch.setattr(front_end, "PIECE_FRAMES", 7)
    assert whole.shape == (100, 32)
    assert np.allclose(WIDE.powers(track, Span(1600, RATE)), whole[10:], rtol=1e-4)


def test_the_papers_front_end_equals_analysis_at_12_khz():
    samples = np.random.default_rng(0).normal(0, 0.05, RATE)
    ours = next(PAPER.spectra(Track.of(samples), Span(0, RATE)))[50]
    start, taper = (50 * PAPER.hop - 192) * 3 // 4, np.hamming(384)
    theirs = np.abs(np.fft.rfft(resample_poly(samples, 3, 4)[start : start + 384] * taper)) ** 2
    assert np.corrcoef(ours[2:150], theirs[2:150])[0, 1] > 0.999
    assert PAPER.features(PAPER.powers(Track.of(samples), Span(0, RATE)))[:, PAPER.scored].shape == (125, 16)
