"""Pack one voice's speech into few windows, and map times back. A full window costs Whisper no more than a word."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.features import FEATURE_HOP
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.transcript import Word

GAP = 32 * FEATURE_HOP  # of silence between two spans
QUIET_FRAMES = 20  # a cut looks for this long a lull


@dataclass(frozen=True)
class Window:
    spans: tuple[Span, ...]

    @property
    def offsets(self) -> list[int]:
        """Where each span starts within the window."""
        return list(accumulate((span.length + GAP for span in self.spans[:-1]), initial=0))

    @property
    def length(self) -> int:
        return self.offsets[-1] + self.spans[-1].length

    def samples(self, track: Track) -> Samples:
        samples = np.zeros(self.length, np.float32)
        for offset, span in zip(self.offsets, self.spans, strict=True):
            samples[offset : offset + span.length] = track.read(span)
        return samples

    def placed(self, word: Word) -> Word:
        """A word timed within the window, timed within the recording. It stays inside one span.

        The word's end decides which, since aligners stretch a word back over the pause before it.
        """
        anchor = max(word.end - 0.2, (word.start + word.end) / 2) * RATE
        offsets = self.offsets
        n = max(bisect_right(offsets, anchor + GAP / 2) - 1, 0)
        span = self.spans[n]
        start, end = (np.clip(time * RATE - offsets[n] + span.start, *span) / RATE for time in (word.start, word.end))
        return replace(word, start=round(float(start), 3), end=round(float(end), 3))


def pack(spans: Iterable[Span], track: Track, longest: int) -> list[Window]:
    """Windows of at most `longest` samples that hold all of `spans`, in order, each starting on a feature frame."""
    windows: list[Window] = []
    for span in spans:
        whole = Span(span.start // FEATURE_HOP * FEATURE_HOP, -(-span.end // FEATURE_HOP) * FEATURE_HOP)
        for piece in _cut(whole, track, longest):
            if windows and windows[-1].length + GAP + piece.length <= longest:
                windows[-1] = Window((*windows[-1].spans, piece))
            else:
                windows.append(Window((piece,)))
    return windows


def _cut(span: Span, track: Track, longest: int) -> Iterator[Span]:
    """Cut a long span at the quietest moment in the later part of each window."""
    frames = longest // FEATURE_HOP
    while span.length > longest:
        earliest = span.start + frames * 2 // 3 * FEATURE_HOP
        samples = track.read(Span(earliest, min(span.start + frames * FEATURE_HOP, span.end - RATE // 2)))
        levels = np.pad(np.log(samples.reshape(-1, FEATURE_HOP).var(axis=1) + 1e-8), QUIET_FRAMES // 2, "maximum")
        cut = earliest + int(np.convolve(levels, np.ones(QUIET_FRAMES), "valid").argmin()) * FEATURE_HOP
        yield Span(span.start, cut)
        span = Span(cut, span.end)
    yield span
