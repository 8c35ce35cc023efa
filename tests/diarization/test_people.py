import numpy as np
import pytest
import torch

from talkover.audio import RATE
from talkover.audio.read import audio_files, read_audio
from talkover.audio.recording import Recording
from talkover.diarization import people
from talkover.diarization.people import find_people
from talkover.progress import silent

TURN = 6 * RATE


@pytest.fixture(scope="module")
def speech(corpora):
    """Two turns by each of three readers."""
    folders = [min((corpora / "librispeech" / "dev-clean" / reader).glob("*/")) for reader in ("84", "1462", "2428")]
    whole = [np.concatenate([*map(read_audio, audio_files(folder)[:3])])[: 2 * TURN] for folder in folders]
    return [np.split(one / one.std() / 20, 2) for one in whole]


def people_on_each(*turns):
    """Each turn is its samples, and its gain on the left and on the right."""
    channels = np.concatenate([np.outer(gains, np.pad(samples, RATE // 2)) for samples, gains in turns], axis=1)
    return [len(one.people) for one in find_people(Recording.open(channels), 1, 8, torch.device("cpu"), silent)]


def test_like_voices_on_a_channel_each_stay_apart(speech, monkeypatch):
    monkeypatch.setattr(people, "likeness", lambda *_: 0.8)
    (a1, a2), (b1, b2), _ = speech
    assert people_on_each((a1, (1, 0)), (b1, (0, 1)), (a2, (1, 0)), (b2, (0, 1))) == [1, 1]


def test_a_voice_on_both_channels_makes_the_recording_mono(speech):
    (a1, a2), (b1, b2), (c1, c2) = speech
    left, right, both = (1, 0), (0, 1), (0.7, 0.7)
    assert people_on_each((a1, left), (b1, right), (c1, both), (a2, left), (c2, both), (b2, right)) == [3]
