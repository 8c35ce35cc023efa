"""Decide who speaks when, from each voice's chance of speaking in each frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from talkover.audio import RATE, Samples
from talkover.audio.spans import Span, merged, runs
from talkover.diarization.frames import flags_of
from talkover.diarization.turns import Turns
from talkover.separation.neural.spectra import HOP

# A missed voice loses its words and spoils the other's, while a false one costs only a needless separation.
BEGINS, GOES_ON = 0.8, 0.45
THIRD_VOICE_DOUBT = 3
SMOOTH_FRAMES = 13
PAUSE = RATE * 7 // 10  # a shorter one does not end a turn
MARGIN = RATE // 8
NEARBY_FRAMES = 63


def decide_turns(chances: Samples, speech: Sequence[Span], length: int, most_voices: int | None = None) -> Turns:
    """`chances` is (frames, voices). Every moment of `speech` goes to at least one voice."""
    chances = chances * (np.argsort(np.argsort(-chances.sum(axis=0))) < (most_voices or np.inf))
    smooth = uniform_filter1d(chances, SMOOTH_FRAMES, axis=0) ** _doubt(chances)
    speaking = np.stack([flags_of(_sure_spans(own, length), length) for own in smooth.T], axis=1)
    heard = flags_of(speech, length)
    for gap in runs(heard & ~speaking.any(axis=1)):
        speaking[slice(*gap), _likeliest(chances, speaking, gap)] = True
    return Turns(tuple(_as_spans(own & heard, length) for own in speaking.T), chances)


def ranks_of(chances: Samples) -> NDArray[np.intp]:
    """Each voice's place around each frame, from 0 for the likeliest."""
    return np.argsort(np.argsort(-uniform_filter1d(chances, NEARBY_FRAMES, axis=0)))


def _doubt(chances: Samples) -> Samples:
    """A power for each chance. Two voices together often sound like a third, who must therefore be far surer."""
    return np.where(ranks_of(chances) < 2, 1, THIRD_VOICE_DOUBT).astype(np.float32)


def _sure_spans(chances: Samples, length: int) -> list[Span]:
    likely = merged(runs(chances > GOES_ON, HOP), PAUSE)
    return [
        span.widened(MARGIN, length) for span in likely if chances[span.start // HOP : span.end // HOP].max() > BEGINS
    ]


def _likeliest(chances: Samples, speaking: NDArray[np.bool_], gap: Span) -> int:
    """Speech that no voice claims is mostly the breath or the echo of a turn beside it."""
    nearby = slice(*gap.widened(NEARBY_FRAMES, len(chances)))
    touching = speaking[slice(*gap.widened(1, len(chances)))].any(axis=0)
    return int((chances[slice(*gap)].sum(axis=0) + 0.1 * chances[nearby].sum(axis=0) + 10 * touching).argmax())


def _as_spans(flags: NDArray[np.bool_], length: int) -> list[Span]:
    return [span.widened(0, length) for span in merged(runs(flags, HOP), PAUSE)]
