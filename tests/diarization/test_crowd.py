import numpy as np
import pytest
import torch

from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization.crowd import crowd_chances
from talkover.diarization.solos import CROWDED
from talkover.progress import silent

LENGTH = 10 * RATE


def chords():
    """Three plucked notes at a time, which change twice a second."""
    seconds, rng = np.arange(RATE // 2) / RATE, np.random.default_rng(0)
    harmonics = np.arange(1, 7)[:, None, None]
    pitches = 196 * 2 ** (rng.choice([0, 2, 4, 7, 9, 12], (2 * LENGTH // RATE, 3, 1)) / 12)
    waves = [(np.sin(2 * np.pi * harmonics * hz * seconds) / harmonics).sum((0, 1)) for hz in pitches]
    return np.concatenate([wave * np.exp(-2 * seconds) for wave in waves])


@pytest.mark.parametrize(("under", "crowded"), [("nothing", False), ("music", False), ("guest", True)])
def test_a_second_voice_is_a_crowd_and_music_is_not(examples, under, crowded):
    host, guest = (read_audio(examples / f"{name}.opus")[:LENGTH] for name in ("host", "guest"))
    other = {"nothing": host, "music": chords(), "guest": guest}[under]
    mixture = (host + other * host.std() / other.std() / 2).astype(np.float32)
    chances = crowd_chances(Track.of(mixture), [Span(0, LENGTH)], torch.device("cpu"), silent)
    assert (chances.mean() > CROWDED) == crowded
