"""What leaks from one voice into another's stream is heard twice. Keep it only where it is stronger."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.transcript import Word

NEAR_SECONDS = 0.25  # between the ends of two words that are one
SAME_SOUND = 0.5  # two people who really say one word together correlate less
FAINT = 10 ** (-9 / 10)


def without_leaks(words: Sequence[list[Word]], tracks: Sequence[Track]) -> list[list[Word]]:
    """`words` holds what was heard in each of `tracks`."""
    leaked: list[set[Word]] = [set() for _ in words]
    for a, b in combinations(range(len(words)), 2):
        for first, second in _twins(words[a], words[b]):
            span = Span.of_seconds(max(first.start, second.start), max(first.end, second.end))
            one, other = tracks[a].read(span), tracks[b].read(span)
            weaker, stronger = sorted((one @ one, other @ other))
            if weaker <= FAINT * stronger or one @ other > SAME_SOUND * np.sqrt(weaker * stronger):
                voice, word = (a, first) if one @ one < other @ other else (b, second)
                leaked[voice].add(word)
    return [[word for word in own if word not in gone] for own, gone in zip(words, leaked, strict=True)]


def _twins(first: list[Word], second: list[Word]) -> Iterator[tuple[Word, Word]]:
    second = sorted(second, key=lambda word: word.end)
    ends = [word.end for word in second]
    for word in first:
        nearby = second[bisect_left(ends, word.end - NEAR_SECONDS) : bisect_left(ends, word.end + NEAR_SECONDS)]
        yield from ((word, other) for other in nearby if letters_of(other) == letters_of(word))


def letters_of(word: Word) -> str:
    return "".join(filter(str.isalnum, word.text.casefold()))
