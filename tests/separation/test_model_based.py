"""NMF, max-VQ and the soft mask, on speech."""

from functools import cache
from itertools import islice
from pkgutil import resolve_name

import numpy as np
import pytest
from faster_whisper.feature_extractor import FeatureExtractor
from hypothesis import given
from hypothesis import strategies as st

from talkover import Settings
from talkover.audio import RATE
from talkover.audio.level import at_standard_level
from talkover.audio.read import read_audio
from talkover.errors import TalkoverError, TalkoverWarning
from talkover.evaluation.sdr import si_sdr
from talkover.progress import silent
from talkover.recognition.sphinx.front_end import SphinxFrontEnd
from talkover.recognition.whisper_encoding import WhisperFrontEnd
from talkover.separation import SEPARATORS, nmf
from talkover.separation.maxvq import Floored, _is_silent
from talkover.separation.spectrogram import Bands, istft, stft
from talkover.voices.samples import read_clips
from talkover.voices.voice import Clip, Voice

METHODS = ["nmf", "maxvq", "softmask"]


@cache
def reader(folder):
    """A voice from 15 sentences, and 4 s of others. The readers share prompts, so each starts at its own."""
    start = {"bdl": 0, "slt": 3, "kathleen": 6}[folder.name]
    clips = list(islice(read_clips(folder), start, start + 18))
    unseen = at_standard_level(np.concatenate([clip.samples for clip in clips[:3]])[: 4 * RATE])
    return Voice(folder.name, tuple(clips[3:]), found=True), unseen


def readers(corpora, *names):
    voices, sources = zip(*(reader(corpora / "readers" / name) for name in names or ("bdl", "slt")), strict=True)
    return voices, np.stack(sources)


@cache
def fit(method, voices, *tune):
    return resolve_name(SEPARATORS[method])(voices, Settings(method=method, tune=list(tune)), silent)


def gains(separator, sources, present=(0, 1)):
    mixture = sources.sum(axis=0)
    estimates = separator.separate(mixture, present)
    return np.array([si_sdr(e, source) - si_sdr(mixture, source) for e, source in zip(estimates, sources, strict=True)])


@given(st.integers(1, 3000), st.sampled_from([(1024, None), (400, 160)]))
def test_the_stft_round_trip_is_exact(length, framing):
    samples = np.random.default_rng(length).standard_normal(length, np.float32)
    np.testing.assert_allclose(istft(stft(samples, *framing), length, framing[1]), samples, atol=1e-4)


@pytest.mark.parametrize("count", [8, 40, 112, 512, 513])
def test_bands_cover_every_bin_once(count):
    bands = Bands(count, 1024)
    np.testing.assert_allclose(bands.spread(np.ones(count)), np.ones(513), rtol=1e-5)
    assert bands.widths.min() >= 0.999


@pytest.mark.parametrize(
    ("method", "tune", "least"), [("nmf", (), 5), ("nmf", nmf.PAPER, 1), ("maxvq", (), 2.5), ("softmask", (), 6)]
)
def test_a_man_and_a_woman_come_apart(corpora, method, tune, least):
    voices, sources = readers(corpora)
    assert gains(fit(method, voices, *tune), sources).min() > least


def test_the_gain_estimate_recovers_a_quiet_voice(corpora):
    voices, sources = readers(corpora)
    uneven = sources * np.float32([[1], [0.2]])
    assert gains(fit("softmask", voices), uneven)[1] > gains(fit("softmask", voices, "gain=false"), uneven)[1] + 1


@pytest.mark.parametrize("front_end", [SphinxFrontEnd(), WhisperFrontEnd(FeatureExtractor().mel_filters)])
def test_reconstructed_features_are_nearer_each_voice_and_under_the_mixture(corpora, front_end):
    voices, sources = readers(corpora)
    mixture, floored = sources.sum(axis=0), Floored(front_end)
    gated = fit("maxvq", voices).reconstruct(mixture, [0, 1], front_end)
    features = fit("maxvq", voices, "silence=0").reconstruct(mixture, [0, 1], front_end)
    assert np.all(np.maximum(gated, features) <= front_end.log_mel(mixture) + 1e-4)
    for own, source in zip(np.logaddexp(features, floored.floor), sources, strict=True):
        assert np.abs(own - floored(source)).mean() < 0.7 * np.abs(floored(mixture) - floored(source)).mean()


def test_a_voice_that_wins_only_stray_bands_is_silent():
    shares = np.repeat([0.5, 0.1, 0.5], 200)[:, None]
    second = np.random.default_rng(0).random((600, 40)) < shares
    quiet = _is_silent(np.zeros((600, 40)), np.stack([~second, second]), 0.5)[..., 0]
    assert quiet[1, 230:370].all()
    assert not (quiet[0].any() or quiet[1, :170].any() or quiet[1, 430:].any())


def test_nmf_takes_three_voices(corpora):
    voices, sources = readers(corpora, "bdl", "slt", "kathleen")
    gained = gains(fit("nmf", voices), sources, [0, 1, 2])
    assert gained.min() > 0 and gained.mean() > 2.5


@pytest.mark.parametrize("method", ["maxvq", "softmask"])
def test_a_third_voice_at_once_is_warned_of_once(corpora, method):
    voices, sources = readers(corpora, "bdl", "slt", "kathleen")
    separator = fit(method, voices)
    assert gains(separator, sources[[2, 0]], [2, 0]).min() > 1.5
    with pytest.warns(TalkoverWarning, match="more than two") as caught:
        separator.separate(sources[0, :RATE], [0, 1, 2])
        assert gains(separator, sources, [0, 1, 2]).mean() > 1
    assert len(caught) == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_brief_voices_brief_mixtures_and_silence(examples, method):
    speech = [read_audio(examples / name)[RATE : 2 * RATE] for name in ("host.opus", "guest.opus")]
    separator = fit(method, tuple(Voice("", (Clip(own),), found=True) for own in speech))
    for length in (1, 160, 700):
        shares = separator.separate(sum(speech)[:length], [0, 1])
        assert shares.shape == (2, length) and np.abs(shares).max() < 2
    assert not separator.separate(np.zeros(RATE, np.float32), [0, 1]).any()
    if method == "maxvq":
        assert np.isfinite(separator.reconstruct(sum(speech)[:160], [0, 1], SphinxFrontEnd())).all()


@pytest.mark.parametrize(("method", "tune"), [("nmf", "bases=0"), ("maxvq", "bands=999"), ("softmask", "seconds=nan")])
def test_a_setting_out_of_range_is_refused(method, tune):
    with pytest.raises(TalkoverError, match=f"--tune {tune.partition('=')[0]} must be from"):
        fit(method, (), tune)
