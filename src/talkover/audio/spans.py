"""Stretches of a recording, counted in samples."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from talkover.audio import RATE


class Span(NamedTuple):
    start: int
    end: int

    @classmethod
    def of_seconds(cls, start: float, end: float) -> Span:
        return cls(round(start * RATE), round(end * RATE))

    @property
    def length(self) -> int:
        return self.end - self.start

    def widened(self, margin: int, limit: int) -> Span:
        return Span(max(self.start - margin, 0), min(self.end + margin, limit))

    def within(self, outer: Span) -> slice:
        """Where this span lies in the samples of `outer`."""
        return slice(self.start - outer.start, self.end - outer.start)

    def pieces(self, longest: int) -> Iterator[Span]:
        return (Span(start, min(start + longest, self.end)) for start in range(self.start, self.end, longest))

    def even_pieces(self, longest: int) -> list[Span]:
        edges = np.linspace(*self, -(-self.length // longest) + 1).astype(int).tolist()
        return list(map(Span, edges[:-1], edges[1:], strict=True))


def runs(flags: NDArray[np.bool_], hop: int = 1) -> list[Span]:
    """The stretches where `flags` holds, each flag standing for `hop` samples."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)) * hop
    return [Span(start, end) for start, end in edges.reshape(-1, 2).tolist()]


def merged(spans: Iterable[Span], gap: int = 0) -> list[Span]:
    """In order, with spans joined that lie at most `gap` apart."""
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.start - result[-1].end <= gap:
            result[-1] = Span(result[-1].start, max(result[-1].end, span.end))
        else:
            result.append(span)
    return result


def seconds_in(spans: Iterable[Span]) -> float:
    return sum(span.length for span in spans) / RATE
