import numpy as np
import pytest
import torch

from benchmarks.ordinary_files import mains
from talkover.audio import RATE
from talkover.audio.hum import SHORTEST, without_hum
from talkover.audio.read import audio_files, read_audio
from talkover.audio.recording import Recording
from talkover.diarization.people import find_people
from talkover.evaluation.sdr import si_sdr
from talkover.progress import silent
from talkover.voices.voice import Clip, Voice


@pytest.fixture(scope="module")
def speech(examples):
    samples = np.resize(read_audio(examples / "interview.opus"), 40 * RATE)
    return samples / samples.std() / 20


@pytest.mark.parametrize(("hz", "harmonics"), [(50, range(1, 20, 2)), (60, range(1, 9)), (2350, [1])])
def test_steady_tones_are_taken_out_also_between_blocks(speech, hz, harmonics):
    recording = Recording.open(speech + mains(len(speech), hz, harmonics) / 20)
    cleaned = recording.mono.read() / recording.gain
    assert si_sdr(cleaned, speech) > 18
    assert (cleaned - speech)[RATE:-RATE].reshape(-1, RATE // 2).std(axis=1).max() < speech.std() / 3


def test_two_people_under_a_buzz_are_found_as_without_it(speech):
    buzz = mains(len(speech)) / 40
    plain, buzzing = (
        find_people(Recording.open(x), 1, 8, torch.device("cpu"), silent) for x in (speech, speech + buzz)
    )
    cosines = [[one.centre @ other.centre for one in plain[0].people] for other in buzzing[0].people]
    assert np.shape(cosines) == (2, 2)
    assert np.max(cosines, axis=0).min() > 0.9


def test_a_sample_loses_its_hum_as_a_recording_does(speech):
    heard = Voice("host", (Clip(speech + mains(len(speech), 50, [1]) / 20),)).speech(40)
    spectrum = np.abs(np.fft.rfft(heard)) ** 2
    assert spectrum[np.fft.rfftfreq(len(heard), 1 / RATE) < 65].sum() < 0.02 * spectrum.sum()


def test_what_has_no_hum_stays_as_it_is(speech):
    for samples in (
        speech,
        speech + 0.3,
        speech + mains(len(speech)) / 2000,
        np.zeros(5 * RATE, np.float32),
        speech[:1],
    ):
        assert np.array_equal(without_hum(samples), samples)


def test_no_voice_is_steady_enough_to_pass_for_a_tone(corpora):
    clips = [np.resize(read_audio(path), SHORTEST) for path in audio_files(corpora / "readers")[::40]]
    assert len(clips) > 30
    assert all(np.array_equal(without_hum(clip), clip) for clip in clips)
