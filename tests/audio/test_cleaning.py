import numpy as np
import pytest
import torch
from scipy.signal import welch

from benchmarks.ordinary_files import late, mains, rumble
from talkover.audio import RATE
from talkover.audio.cleaning import cleaned, without_drone
from talkover.audio.echo import echo_delay, without_echo
from talkover.audio.hum import SHORTEST, without_hum
from talkover.audio.read import audio_files, read_audio
from talkover.audio.recording import Recording
from talkover.audio.track import BLOCK, Track
from talkover.diarization.people import find_people
from talkover.evaluation.sdr import si_sdr
from talkover.progress import silent
from talkover.voices.voice import Clip, Voice

CPU = torch.device("cpu")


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


@pytest.mark.parametrize(
    "spoil",
    [lambda x: x + mains(len(x)) / 40, lambda x: x + rumble(len(x)) / 10, lambda x: x + late(x, 0.35) / 3],
    ids=["buzz", "rumble", "echo"],
)
def test_two_people_are_found_as_in_the_clean_recording(speech, spoil):
    (plain,), (spoilt,) = (find_people(Recording.open(x), 1, 8, CPU, silent) for x in (speech, spoil(speech)))
    cosines = [[one.centre @ other.centre for one in plain.people] for other in spoilt.people]
    assert np.shape(cosines) == (2, 2)
    assert np.max(cosines, axis=0).min() > 0.85
    assert np.abs(spoilt.crowd - plain.crowd).mean() < 0.08


def test_rumble_does_not_set_the_level(speech):
    plain, rumbling = Recording.open(speech), Recording.open(speech + rumble(len(speech)) / 10)
    assert rumbling.gain == pytest.approx(plain.gain, rel=0.05)
    assert si_sdr(rumbling.mono.read(), speech) > 18


@pytest.mark.parametrize("seconds", [0.09, 0.351, 1.4])
def test_an_echo_is_found_at_its_delay_and_cancelled(speech, seconds):
    echoing = (speech + late(speech, seconds) / 3)[: 12 * RATE]
    assert echo_delay(echoing) == pytest.approx(seconds * RATE, abs=128)
    assert si_sdr(without_echo(echoing), speech[: 12 * RATE]) > si_sdr(echoing, speech[: 12 * RATE]) + 8


def test_two_echoes_are_both_cancelled(speech):
    echoing = (speech + late(speech, 0.25) / 4 + late(speech, 0.6) / 4)[: 12 * RATE]
    assert si_sdr(without_echo(echoing), speech[: 12 * RATE]) > 17


def test_cancelling_one_partys_echo_gives_the_other_none(examples):
    host, guest = (read_audio(examples / f"{name}.opus")[: 3 * RATE] for name in ("host", "guest"))
    far, near = np.concatenate([host, 0 * guest, host[::-1]]), np.concatenate([0 * host, guest, 0 * host])
    heard, own, others = without_echo(far + near + late(far, 0.3) / 3), slice(3 * RATE), slice(4 * RATE, 6 * RATE)
    assert si_sdr(heard[own], far[own]) > 16
    assert si_sdr(heard[others], near[others]) > 25


@pytest.mark.parametrize("drone", [lambda n: mains(n, 120, [1]), rumble], ids=["hum", "rumble"])
def test_a_sample_is_cleaned_as_a_recording_is(speech, drone):
    def spectrum(samples):
        return welch(Voice("host", (Clip(samples),)).speech(40), RATE, nperseg=2048)[1]

    plain = spectrum(speech)
    assert np.abs(spectrum(speech + drone(len(speech)) / 20) - plain).sum() < 0.15 * plain.sum()


def test_what_has_no_fault_stays_as_it_is(speech):
    faint = mains(len(speech)) / 2000 + rumble(len(speech)) / 400
    for samples in (speech, speech + 0.3, speech + faint, np.zeros(5 * RATE, np.float32), speech[:1]):
        track = cleaned(Track.of(samples), lambda x: without_echo(without_drone(x)), "", silent)
        assert np.array_equal(track.read(), samples)


def test_no_click_comes_where_one_block_is_changed_and_the_next_is_not():
    track = cleaned(Track.of(np.ones(BLOCK + RATE, np.float32)), lambda x: x * (len(x) < BLOCK), "", silent)
    assert track.read()[[0, -1]].tolist() == [0, 1]
    assert np.abs(np.diff(track.read())).max() < 0.01


def test_real_speech_passes_for_neither_a_tone_nor_an_echo(corpora):
    speech = np.concatenate([read_audio(path) for path in audio_files(corpora / "readers")[::40]])
    clips = np.array_split(speech, len(speech) // SHORTEST)
    assert len(clips) > 30
    assert all(np.array_equal(without_echo(without_hum(clip)), clip) for clip in clips)


@pytest.mark.parametrize("level", [1e-12, 1, 32768])
@pytest.mark.parametrize("period", [[1, -1], [1] * 40 + [-1] * 40, [1] + [0] * 4095], ids=["whine", "square", "ticks"])
def test_exactly_periodic_sound_gives_finite_samples(period, level):
    assert np.isfinite(Recording.open(np.resize(np.float32(period) * level, 5 * RATE)).mono.read()).all()
