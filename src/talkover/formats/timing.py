"""Times as the formats need them."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate

from talkover.transcript import Segment, Transcript, Word


def milliseconds(seconds: float) -> int:
    """Rounded as JSON rounds it, so that a converted file equals one that was written directly."""
    return round(round(seconds, 3) * 1000)


def length_of(transcript: Transcript) -> float:
    return max([transcript.duration or 0, *(segment.end for segment in transcript.segments)])


def timed_words(segment: Segment) -> Sequence[Word]:
    """Where word times are unknown, the words share the segment by their length."""
    return segment.words or spread(segment.text.split(), segment.start, segment.end)


def spread(texts: Sequence[str], start: float, end: float) -> list[Word]:
    letters = list(accumulate(map(len, texts), initial=0))
    times = [round(start + max(end - start, 0) * done / (letters[-1] or 1), 3) for done in letters]
    return [Word(text, times[n], times[n + 1]) for n, text in enumerate(texts)]


def fitted_to(text: str, words: Sequence[Word], start: float, end: float) -> tuple[Word, ...]:
    """The words of `text`. If it was corrected after `words` were timed, new words take the time of the old."""
    spaced, at = [], 0
    for word in words:
        gap = text.startswith(" ", at)
        if not text.startswith(word.text, at + gap):
            break
        spaced.append(replace(word, spaced=gap or not at))
        at += gap + len(word.text)
    if not words or (len(spaced) == len(words) and at == len(text)):
        return tuple(spaced)
    wanted, fitted = text.split(), list[Word]()
    matcher = SequenceMatcher(None, [word.text for word in words], wanted, autojunk=False)
    for change, first, last, begin, stop in matcher.get_opcodes():
        if change == "equal":
            fitted += words[first:last]
        elif change == "insert":
            before = words[first - 1].end if first else start
            after = words[first].start if first < len(words) else end
            fitted += spread(wanted[begin:stop], min(before, after), after)
        else:
            fitted += spread(wanted[begin:stop], words[first].start, words[last - 1].end)
    return tuple(fitted)
