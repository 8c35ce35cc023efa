"""Errors that depend on when a word was said: time-constrained cpWER, and errors inside and outside overlap."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from talkover.evaluation.word_errors import Normalizer, WordErrors, normalizer
from talkover.transcript import Transcript

COLLAR_SECONDS = 5.0


class TimedWord(NamedTuple):
    text: str
    start: float
    end: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def timed_words(transcript: Transcript, normalize: Normalizer) -> dict[str, list[TimedWord]]:
    """Each speaker's words. They share out their segment's time by their length in letters, as MeetEval does."""
    words: dict[str, list[TimedWord]] = {speaker: [] for speaker in transcript.speakers}
    for segment in transcript.segments:
        texts = normalizer(normalize)(segment.text).split()
        letters = list(accumulate(map(len, texts), initial=0))
        times = [segment.start + (segment.end - segment.start) * count / max(letters[-1], 1) for count in letters]
        words[segment.speaker] += map(TimedWord, texts, times[:-1], times[1:], strict=True)
    return words


def count_timed_errors(said: Sequence[TimedWord], heard: Sequence[TimedWord]) -> WordErrors:
    """Edit distance in which two words can be paired only if they lie within the collar of each other."""
    error = len(said) + 1  # a cost is errors * this + substitutions, so one number carries both
    texts, middles = np.array([word.text for word in heard], str), np.array([word.middle for word in heard])
    latest, earliest = np.maximum.accumulate(middles), np.minimum.accumulate(middles[::-1])[::-1]
    # The most that pairs save over deleting and inserting everything, by how many heard words they may use.
    savings, reach = np.zeros(len(heard) + 1, np.int64), 0
    for word in said:
        opens, closes = word.start - COLLAR_SECONDS, word.end + COLLAR_SECONDS
        first, last = int(latest.searchsorted(opens, "right")), max(int(earliest.searchsorted(closes)), reach)
        savings[reach : last + 1], reach = savings[reach], last
        near = (opens < middles[first:last]) & (middles[first:last] < closes)
        paired = savings[first:last] + near * (2 * error - (texts[first:last] != word.text) * (error + 1))
        savings[first + 1 : last + 1] = np.maximum.accumulate(np.maximum(savings[first + 1 : last + 1], paired))
    errors, substitutions = divmod((len(said) + len(heard)) * error - int(savings[reach]), error)
    deletions = (errors - substitutions + len(said) - len(heard)) // 2
    return WordErrors(len(said), substitutions, deletions, errors - substitutions - deletions)


def errors_by_overlap(
    reference: Transcript,
    said: Mapping[str, list[TimedWord]],
    heard: Mapping[str, list[TimedWord]],
    pairs: Sequence[tuple[str | None, str | None]],
) -> tuple[WordErrors, WordErrors]:
    """The errors where the reference has two speakers or more, and those elsewhere."""
    times = np.array([(segment.start, segment.end) for segment in reference.segments]).reshape(-1, 2)
    speakers = np.array([segment.speaker for segment in reference.segments])

    def overlapped(word: TimedWord) -> bool:
        return len(set(speakers[(times[:, 0] <= word.middle) & (word.middle < times[:, 1])])) > 1

    counts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for speaker, label in pairs:
        own, found = said.get(speaker or "", []), heard.get(label or "", [])
        for word in own:
            counts[overlapped(word)]["words"] += 1
        for edit in Levenshtein.editops([word.text for word in own], [word.text for word in found]):
            counts[overlapped(found[edit.dest_pos] if edit.tag == "insert" else own[edit.src_pos])][edit.tag] += 1
    inside, outside = (WordErrors(c["words"], c["replace"], c["delete"], c["insert"]) for c in counts.values())
    return inside, outside
