"""What was said, by whom and when. Times are seconds from the start of the recording."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

PAUSE_SECONDS = 1.0
SEGMENT_SECONDS = 20.0
SENTENCE_ENDS = tuple(".?!。？！؟।")
TITLES = {"Mr.", "Mrs.", "Ms.", "Dr.", "St.", "Prof."}


@dataclass(frozen=True)
class Word:
    text: str
    start: float
    end: float
    confidence: float | None = None  # from 0 to 1
    spaced: bool = True  # whether a space comes before it; Chinese and Thai have none


@dataclass(frozen=True)
class Segment:
    speaker: str
    start: float
    end: float
    text: str
    words: tuple[Word, ...] = ()  # empty where word times are unknown, as in most references
    overlapped: bool = False

    @classmethod
    def of(cls, speaker: str, words: Iterable[Word], overlapped: bool = False) -> Segment:
        words = tuple(words)
        return cls(speaker, words[0].start, max(word.end for word in words), joined(words), words, overlapped)


@dataclass(frozen=True)
class Transcript:
    session_id: str
    segments: tuple[Segment, ...]  # by start time
    language: str | None = None
    duration: float | None = None

    @property
    def speakers(self) -> list[str]:
        """In the order that they first speak."""
        return list(dict.fromkeys(segment.speaker for segment in self.segments))

    def text_of(self, speaker: str) -> str:
        return " ".join(segment.text for segment in self.segments if segment.speaker == speaker)


def joined(words: Iterable[Word]) -> str:
    return "".join(" " * word.spaced + word.text for word in words).lstrip()


def sentences(words: Iterable[Word]) -> Iterator[list[Word]]:
    """Split one speaker's words at full stops and pauses, and wherever a sentence runs too long to read."""
    held: list[Word] = []
    for word in words:
        if held and _breaks(held, word):
            yield held
            held = []
        held.append(word)
    if held:
        yield held


def ends_sentence(word: Word) -> bool:
    return word.text.rstrip("\"'”’»)").endswith(SENTENCE_ENDS) and word.text not in TITLES


def is_initials(word: Word) -> bool:
    """Such as "a.m." or "U.S.", whose last stop need not end the sentence."""
    return re.fullmatch(r"([^\W\d]\.){2,}", word.text) is not None


def _breaks(held: list[Word], following: Word) -> bool:
    last, seconds = held[-1], following.end - held[0].start
    long = seconds > SEGMENT_SECONDS or (seconds > SEGMENT_SECONDS / 2 and last.text.endswith((",", "，", "、")))
    goes_on = is_initials(last) and not following.text[:1].isupper()
    return (ends_sentence(last) and not goes_on) or long or following.start - last.end > PAUSE_SECONDS
