import numpy as np
import pytest

from talkover.audio import RATE
from talkover.audio.hum import SHORTEST, without_hum
from talkover.audio.read import audio_files, read_audio
from talkover.audio.recording import Recording
from talkover.evaluation.sdr import si_sdr
from talkover.voices.voice import Clip, Voice


@pytest.fixture(scope="module")
def speech(examples):
    samples = np.resize(read_audio(examples / "interview.opus"), 40 * RATE)
    return samples / samples.std() / 20


def hum(hz, harmonics, seconds=40):
    """As loud as `speech`, and drifting as the mains do."""
    phase = 2 * np.pi * np.cumsum(hz + 0.04 * np.sin(np.arange(seconds * RATE) / RATE / 3)) / RATE
    samples = sum(np.sin(n * phase) / n for n in harmonics)
    return (samples / samples.std() / 20).astype(np.float32)


@pytest.mark.parametrize(("hz", "harmonics"), [(50, range(1, 20, 2)), (60, range(1, 9)), (2350, [1])])
def test_steady_tones_are_taken_out_also_between_blocks(speech, hz, harmonics):
    recording = Recording.open(speech + hum(hz, harmonics))
    cleaned = recording.mono.read() / recording.gain
    assert si_sdr(cleaned, speech) > 10
    assert (cleaned - speech)[RATE:-RATE].reshape(-1, RATE // 2).std(axis=1).max() < speech.std() / 2


def test_a_sample_loses_its_hum_as_a_recording_does(speech):
    heard = Voice("host", (Clip(speech + hum(50, [1])),)).speech(40)
    spectrum = np.abs(np.fft.rfft(heard)) ** 2
    assert spectrum[np.fft.rfftfreq(len(heard), 1 / RATE) < 65].sum() < 0.02 * spectrum.sum()


def test_what_has_no_hum_stays_as_it_is(speech):
    for samples in (speech, speech + 0.3, speech + hum(50, [1]) / 100, np.zeros(5 * RATE, np.float32), speech[:1]):
        assert np.array_equal(without_hum(samples), samples)


def test_no_voice_is_steady_enough_to_pass_for_a_tone(corpora):
    clips = [np.resize(read_audio(path), SHORTEST) for path in audio_files(corpora / "readers")[::40]]
    assert len(clips) > 30
    assert all(np.array_equal(without_hum(clip), clip) for clip in clips)
