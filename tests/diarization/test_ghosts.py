import numpy as np
import pytest

from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization.ghosts import without_ghosts
from talkover.diarization.prints import print_of_speech
from talkover.diarization.turns import Turns
from talkover.separation.neural.spectra import HOP

LENGTH = 8 * RATE


@pytest.mark.parametrize(
    ("speaker", "gain", "kept"),
    [("guest", 1, True), ("guest", 0.2, True), ("host", 0.2, False), ("host", 1, False)],
)
def test_a_turn_stays_only_if_it_sounds_like_its_voice(examples, speaker, gain, kept):
    speech = {name: read_audio(examples / f"{name}.opus") for name in ("host", "guest")}
    prints = np.stack([print_of_speech(samples[LENGTH:]) for samples in speech.values()])
    tracks = [speech["host"][:LENGTH], gain * speech[speaker][:LENGTH]]
    turns = Turns(([Span(0, LENGTH)], [Span(0, LENGTH)]), np.ones((LENGTH // HOP, 2), np.float32))
    chances = without_ghosts(turns.chances, turns, list(map(Track.of, tracks)), Track.of(sum(tracks)), prints)
    assert chances.mean(axis=0).tolist() == [1, kept]
