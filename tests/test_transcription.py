from types import SimpleNamespace

import numpy as np
import pytest

from talkover.audio import RATE
from talkover.audio.features import FEATURE_HOP
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization.turns import Turns
from talkover.progress import silent
from talkover.streams import Scene, Stream
from talkover.transcription import hear_each
from talkover.voices.voice import Voice


class Marking:
    """A separator whose features are all ones."""

    def separate(self, mixture, present):
        return np.tile(mixture, (len(present), 1))

    def reconstruct(self, mixture, present, front_end):
        return np.ones((len(present), len(mixture) // FEATURE_HOP, 1))


class Listening:
    """A recogniser whose features are all zeros, and which keeps what it is given."""

    longest_seconds = 30
    front_end = SimpleNamespace(log_mel=lambda samples: np.zeros((len(samples) // FEATURE_HOP, 1)))

    def recognise(self, passages):
        self.passages = list(passages)
        return iter([[] for _ in self.passages])


@pytest.mark.parametrize(("frames", "separated"), [(10, False), (100, True)])
def test_every_overlap_is_reconstructed_but_only_a_long_one_counts_as_separated(frames, separated):
    track = Track.of(np.zeros(4 * RATE, np.float32))
    scene = Scene(track, Turns(([Span(0, 2 * RATE)], [Span(2 * RATE - frames * FEATURE_HOP, 4 * RATE)])), Marking())
    streams = [Stream(Voice(name, ()), track, 1, scene, n) for n, name in enumerate("ab")]
    hear_each(SimpleNamespace(streams=streams), recogniser := Listening(), silent)
    assert [(one.log_mel.sum(), one.separated) for one in recogniser.passages] == [(frames, separated)] * 2
