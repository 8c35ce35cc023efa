import numpy as np
import pytest
from scipy.signal import butter, cheby1, correlate, resample_poly, sosfilt

import talkover
from talkover.audio import RATE
from talkover.audio.colour import colour_of, cuts_for, is_telephone, with_cuts
from talkover.audio.read import read_audio
from talkover.audio.recording import Recording
from talkover.diarization.cast import find_casts
from talkover.evaluation.sdr import si_sdr
from talkover.files import fitted_folder
from talkover.progress import silent
from talkover.settings import Settings
from talkover.voices.samples import read_clips
from talkover.voices.voice import Clip, Voice

READERS = ("1462", "174")
HANDSET = cheby1(5, 1, (280, 3500), "bandpass", fs=RATE, output="sos")
LINES = {
    "telephone": HANDSET,
    "no bass": butter(4, 350, "highpass", fs=RATE, output="sos"),
    "muffled": butter(2, 1200, fs=RATE, output="sos"),
}


@pytest.fixture(scope="module")
def host(examples):
    return Voice("host", (Clip(read_audio(examples / "host.opus")),))


def test_a_sample_from_a_like_microphone_stays_as_it_is(host, examples):
    assert host.suited_to(colour_of([read_audio(examples / "interview.opus")])) is host


@pytest.mark.parametrize("line", LINES)
def test_a_sample_loses_what_the_recording_lacks_but_only_once(host, examples, line):
    recording = colour_of([sosfilt(LINES[line], read_audio(examples / "interview.opus"))])
    suited = host.suited_to(recording)
    assert suited.digest != host.digest
    assert cuts_for(colour_of([suited.speech(30)]), recording) == ()


def test_only_sound_at_8_khz_counts_as_a_telephone(examples):
    speech = read_audio(examples / "interview.opus")
    assert is_telephone(colour_of([resample_poly(resample_poly(speech, 1, 2), 2, 1)]))
    assert not is_telephone(colour_of([speech]))
    assert not is_telephone(colour_of([sosfilt(LINES["no bass"], speech)]))


@pytest.mark.parametrize("length", [1, RATE])
def test_silence_has_a_finite_colour(length):
    assert np.isfinite(colour_of([np.zeros(length, np.float32)])).all()


def test_cuts_have_their_depth_and_move_nothing():
    noise = np.random.default_rng(0).standard_normal(20 * RATE, np.float32)
    cut = with_cuts(noise, (0,) * 8 + (21,) * 8)
    assert (colour_of([noise]) - colour_of([cut]))[[2, 5, 10, 14]] == pytest.approx([0, 0, 21, 21], abs=0.5)
    assert correlate(cut, noise).argmax() == len(noise) - 1


def test_samples_from_a_good_microphone_separate_a_call(corpora):
    readers = {name: sorted((corpora / "librispeech" / "dev-clean" / name).rglob("*.opus")) for name in READERS}
    clips = {name: [clip for path in paths[:8] for clip in read_clips(path)] for name, paths in readers.items()}
    spoken = {name: np.concatenate([clip.samples for clip in own[4:]])[: 15 * RATE] for name, own in clips.items()}
    heard = {name: sosfilt(HANDSET, samples) for name, samples in spoken.items()}
    heard = {name: 0.03 * samples / samples.std() for name, samples in heard.items()}
    voices = [Voice(name, tuple(own[:4])) for name, own in clips.items()]
    separation = talkover.separate(sum(heard.values()), voices, adapt=False)
    assert min(si_sdr(separation.audio(name), samples) for name, samples in heard.items()) > 4


def test_a_deep_voice_that_says_little_keeps_its_bass(examples):
    host, guest = (read_audio(examples / f"{name}.opus") for name in ("host", "guest"))
    thin, deep = sosfilt(LINES["no bass"], host), guest[: 10 * RATE]
    recording = Recording.open(np.concatenate([thin / thin.std(), 0.1 * deep / deep.std()]) / 20)
    sample = Voice("guest", (Clip(guest[10 * RATE :]),))
    assert sample.suited_to(colour_of([recording.mono.read()])).clips[0].cuts
    (cast,) = find_casts(recording, [sample], Settings(), silent)
    assert [voice.clips[0].cuts for voice in cast.voices if voice.name == "guest"] == [()]


def test_a_stored_voice_is_named_on_a_call_and_its_removal_takes_what_was_fitted_there(examples):
    talkover.enroll("host", examples / "host.opus")
    call = sosfilt(HANDSET, read_audio(examples / "interview.opus"))
    assert talkover.separate(call, adapt=False).speakers == ["host", "Speaker 1"]
    assert list(fitted_folder().glob("*.fitted.safetensors"))
    talkover.remove_voice("host")
    assert not list(fitted_folder().glob("*.fitted.safetensors"))
