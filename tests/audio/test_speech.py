import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.audio.recording import Recording
from talkover.audio.speech import find_speech
from talkover.voices.voice import Clip, Voice

TIMES = np.arange(20 * RATE) / RATE
TONE = 0.5 * np.sin(2 * np.pi * 1000 * TIMES)
RINGING = 0.3 * (np.sin(2 * np.pi * 440 * TIMES) + np.sin(2 * np.pi * 480 * TIMES)) * (TIMES % 6 < 2)


@pytest.fixture(scope="module")
def speech(examples):
    samples = read_audio(examples / "host.opus")[: 10 * RATE]
    return samples / samples.std()


def speaking(samples):
    flags = np.zeros(len(samples), bool)
    for span in find_speech(Recording.open(samples).mono):
        flags[slice(*span)] = True
    return flags


@pytest.mark.parametrize("before", [TONE, RINGING], ids=["tone", "ringing"])
def test_speech_after_a_louder_sound_is_found_and_that_sound_is_not(speech, before):
    found = speaking(np.concatenate([before, speech / 200]))
    assert found[len(before) :][speaking(speech / 20)].mean() > 0.95
    assert not found[: len(before) - RATE // 2].any()


def test_a_part_that_is_40_db_under_the_rest_is_found(speech):
    found = speaking(np.concatenate([speech / 1000, speech / 10]))
    assert found[: len(speech)][speaking(speech / 20)].mean() > 0.95


@pytest.mark.parametrize("band", [(300, 3400), (600, 7000)], ids=["telephone", "small loudspeaker"])
def test_speech_without_bass_is_found(corpora, band):
    for reader in sorted((corpora / "librispeech" / "dev-clean").iterdir()):
        whole = read_audio(min(reader.rglob("*.opus")))
        thin = sosfilt(butter(8, band, "bandpass", fs=RATE, output="sos"), whole)
        assert speaking(thin)[speaking(whole) & (np.abs(whole) > whole.std())].mean() > 0.95, reader.name


def test_faint_noise_is_not_raised_into_speech(speech, corpora):
    noises = (read_audio(path)[: 10 * RATE] for path in sorted((corpora / "noise").glob("*.opus")))
    found = [speaking(np.concatenate([noise / noise.std() / 500, speech / 20]))[: len(noise)] for noise in noises]
    assert np.concatenate(found).mean() < 0.03


@pytest.mark.parametrize("before", [TONE, RINGING], ids=["tone", "ringing"])
def test_a_sample_that_opens_with_a_louder_sound_keeps_its_speech_and_its_level(speech, before):
    plain = Voice("host", (Clip(speech / 20),)).speech(60)
    heard = Voice("host", (Clip(np.concatenate([before[: 8 * RATE], speech / 100], dtype=np.float32)),)).speech(60)
    assert len(heard) == pytest.approx(len(plain), rel=0.1)
    assert np.median(np.abs(heard)) == pytest.approx(np.median(np.abs(plain)), rel=0.3)
