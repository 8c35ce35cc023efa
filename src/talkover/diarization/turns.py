"""Who speaks when, as spans for each voice."""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from talkover.audio import Samples
from talkover.audio.spans import Span, merged
from talkover.diarization.frames import frames_of


class Stretch(NamedTuple):
    """A span through which the same voices speak."""

    span: Span
    voices: tuple[int, ...]


@dataclass(frozen=True)
class Turns:
    spans: tuple[list[Span], ...]  # for each voice, in order and apart
    chances: Samples | None = field(default=None, repr=False, compare=False)  # (frames, voices), where known

    @cached_property
    def stretches(self) -> list[Stretch]:
        changes: dict[int, Counter[int]] = {}
        for voice, spans in enumerate(self.spans):
            for span in spans:
                changes.setdefault(span.start, Counter())[voice] += 1
                changes.setdefault(span.end, Counter())[voice] -= 1
        speaking: Counter[int] = Counter()
        stretches = []
        for start, end in pairwise(sorted(changes)):
            speaking.update(changes[start])
            if voices := tuple(sorted(+speaking)):
                stretches.append(Stretch(Span(start, end), voices))
        return stretches

    @cached_property
    def overlaps(self) -> list[Span]:
        return merged(span for span, voices in self.stretches if len(voices) > 1)

    def alone(self, voice: int) -> list[Span]:
        return [span for span, voices in self.stretches if voices == (voice,)]

    def chance(self, voice: int, span: Span) -> float:
        """A figure that is highest for the likeliest speaker of `span`."""
        share = sum(own.length for own, voices in self.during(span) if voice in voices) / max(span.length, 1)
        return share if self.chances is None else share * (1 + float(self.chances[frames_of(span), voice].mean()))

    def during(self, span: Span) -> list[Stretch]:
        """The stretches that reach into `span`, cut to it."""
        first = bisect_right(self.stretches, span.start, key=lambda stretch: stretch.span.end)
        last = bisect_left(self.stretches, span.end, key=lambda stretch: stretch.span.start)
        return [
            Stretch(Span(max(own.start, span.start), min(own.end, span.end)), voices)
            for own, voices in self.stretches[first:last]
        ]
