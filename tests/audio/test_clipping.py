import numpy as np
import pytest

from benchmarks.ordinary_files import save
from talkover.audio import RATE
from talkover.audio.clipping import restore_peaks
from talkover.audio.read import read_audio
from talkover.audio.recording import Recording
from talkover.audio.track import Track
from talkover.evaluation.sdr import si_sdr
from talkover.progress import silent


@pytest.fixture
def speech(examples):
    samples = read_audio(examples / "interview.opus")[: 15 * RATE]
    return samples / np.abs(samples).max()


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wav", "pcm_s16le", {"gains": (5,)}),
        ("a.mp3", "libmp3lame", {"gains": (5,)}),
        ("one side.wav", "pcm_s16le", {"gains": (1.3,), "offset": 0.75}),
    ],
)
def test_clipped_speech_comes_nearer_to_the_original(tmp_path, speech, name, codec, options):
    save(path := tmp_path / name, speech, codec, **options)
    clipped, restored = read_audio(path)[: len(speech)], Recording.open(path).mono.read()[: len(speech)]
    assert si_sdr(restored - restored.mean(), speech) > si_sdr(clipped - clipped.mean(), speech) + 3


def test_what_is_not_clipped_stays_as_it_is(speech):
    for samples in (speech, speech * 3, np.zeros(RATE, np.float32), speech[:1], np.rint(speech * 20) / 2**15):
        restore_peaks(track := Track.of(samples), silent)
        assert np.array_equal(track.read(), samples)


def test_a_square_wave_gives_finite_samples():
    square = np.resize(np.repeat(np.float32([1, -1]), 40), 2 * RATE)
    assert np.isfinite(Recording.open(square).mono.read()).all()
