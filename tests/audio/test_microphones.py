import numpy as np
import pytest
from scipy.signal import fftconvolve

from talkover.audio import RATE
from talkover.audio.microphones import own_microphones, surveyed
from talkover.audio.read import read_audio
from talkover.audio.rooms import simulated_room
from talkover.audio.track import Track
from talkover.evaluation.sdr import si_sdr


@pytest.fixture(scope="module")
def voices(examples):
    """The first speaks for 8 s and the second joins after 5 s."""
    first, second = (read_audio(examples / f"{name}.opus")[: 8 * RATE] for name in ("host", "guest"))
    return np.pad(first / first.std(), (0, 5 * RATE)) / 20, np.pad(second / second.std(), (5 * RATE, 0)) / 20


def heard(*channels):
    return [track.read() for track, _ in own_microphones([Track.of(channel) for channel in channels])]


def test_a_call_keeps_each_party_whole(voices):
    assert all(si_sdr(found, voice) > 30 for found, voice in zip(heard(*voices), voices, strict=True))


def test_bleed_is_taken_out_whatever_the_gains(voices):
    first, second = voices
    left, right = heard(first + 0.25 * np.roll(second, 70), 3 * (second + 0.25 * np.roll(first, 70)))
    assert min(si_sdr(left, first), si_sdr(right, second)) > 15
    assert left[9 * RATE :].std() < left.std() / 100
    assert right[: 4 * RATE].std() < right.std() / 100


@pytest.mark.parametrize("delay", [0.12, 0.7, -0.2])
def test_an_echo_on_the_other_partys_channel_is_taken_out(voices, delay):
    first, second = (np.pad(voice, RATE) for voice in voices)
    left, right = heard(first, second + 0.2 * np.roll(first, round(delay * RATE)))
    assert min(si_sdr(left, first), si_sdr(right, second)) > 15
    assert right[: 5 * RATE].std() < right.std() / 100


@pytest.mark.parametrize("gain", [1, 0.3, -2, 3])
def test_a_mix_beside_one_microphone_gives_the_other_voice_whole(voices, gain):
    first, second = voices
    rest, own = heard(gain * first + second, first)
    assert min(si_sdr(rest, second), si_sdr(own, first)) > 30


def test_a_mix_beside_every_microphone_adds_no_voice(voices):
    rng = np.random.default_rng(0)
    noisy = sum(voices) * np.float32(rng.normal(1, 0.05, len(voices[0])))  # as a codec's noise, it follows the sound
    first, second = heard(noisy, *voices)
    assert min(si_sdr(first, voices[0]), si_sdr(second, voices[1])) > 30


@pytest.mark.parametrize("noise", [0, 0.001])
def test_somebody_who_hardly_speaks_keeps_their_microphone_and_level(voices, noise):
    first, second = (np.tile(voice, 20) for voice in voices)
    third, said = np.float32(np.random.default_rng(0).normal(0, noise, len(first))), slice(100 * RATE, 101 * RATE)
    third[said] += voices[0][RATE : 2 * RATE]
    survey = surveyed([Track.of(channel) for channel in (first, second, third)])
    assert survey.numbers == [0, 1, 2]
    assert 0.02 < survey.gains[2] * third[said].std() < 0.2


def test_a_knock_on_an_empty_channel_makes_no_microphone(voices):
    speech = np.tile(sum(voices), 20)
    knock = np.zeros_like(speech)
    knock[100 * RATE :][: RATE // 2] = np.random.default_rng(0).normal(0, np.geomspace(0.3, 0.01, RATE // 2))
    assert heard(speech, knock) == []


@pytest.mark.parametrize("delay", [0.15, -0.1])
def test_a_loudspeaker_as_loud_as_the_voice_is_cancelled(voices, delay):
    first, second = (np.pad(voice, RATE) for voice in voices)
    played = np.roll(
        fftconvolve(second, simulated_room(np.random.default_rng(0), 0.3))[: len(second)], int(delay * RATE)
    )
    near, far = heard(first + played * second.std() / played.std(), second)
    assert si_sdr(near, first) > 15
    assert si_sdr(far, second) > 30
    assert near[10 * RATE :].std() < near.std() / 100


@pytest.mark.parametrize(("there", "back", "gain"), [(0.2, 0.2, 0.05), (0.4, 0.005, 1), (0.4, 0.005, 30)])
def test_a_voice_is_not_cancelled_by_its_own_bleed(voices, there, back, gain):
    first, second = np.r_[voices[0][: 5 * RATE], voices[0]], np.pad(voices[1], (5 * RATE, 0))
    near, _ = heard(first + there * np.roll(second, 70), gain * (second + back * np.roll(first, 70)))
    assert si_sdr(near, first) > 15


def test_a_channel_that_holds_only_an_echo_is_no_microphone(voices):
    assert heard(voices[0], 0.2 * np.roll(voices[0], RATE // 4)) == []


@pytest.mark.parametrize("gains", [(1, 1), (1, 0.1), (0, 1), (1, -1)])
def test_one_sound_on_two_channels_is_mono(voices, gains):
    assert heard(*(gain * sum(voices) for gain in gains)) == []


def test_a_stereo_pair_in_front_of_everyone_is_mono(voices):
    first, second = voices
    assert heard(first + 0.8 * np.roll(second, 5), second + 0.8 * np.roll(first, 5)) == []
