"""Cut speech into captions that can be read: two lines of 42 characters, broken where the sentence breaks."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from talkover.formats.timing import milliseconds, spread, timed_words
from talkover.transcript import SENTENCE_ENDS, Transcript, Word, joined

WIDTH = 42
LONGEST_SECONDS = 7
SHORTEST = 1000  # milliseconds on screen, where nothing follows sooner
PAUSES = (*SENTENCE_ENDS, *",;:，、；：")
# In the unit of a cue's cost, which is the square of its unused characters.
CUE_COST, MID_PHRASE_COST = 3000, 1500
MID_PHRASE_LINE = 12  # lines may be this many characters less even in order to break at a comma


@dataclass(frozen=True)
class Cue:
    speaker: str
    start: int  # in milliseconds
    end: int
    lines: tuple[str, ...]


def cues_of(transcript: Transcript, labelled: bool, escape: Callable[[str], str] = str) -> list[Cue]:
    """By start time. A label, and what `escape` adds, count towards the width."""
    cues: list[Cue] = []
    for segment in transcript.segments:
        name = escape(segment.speaker)
        label = f"{name if len(name) < WIDTH else name[: WIDTH - 2] + '…'}:" * labelled
        words = [piece for word in timed_words(segment) for piece in _narrow(replace(word, text=escape(word.text)))]
        for run, lines in _best_runs(words, label):
            end = max(word.end for word in run)
            cues.append(Cue(segment.speaker, milliseconds(run[0].start), milliseconds(end), lines))
    cues.sort(key=lambda cue: cue.start)
    starts = [cue.start for cue in cues]
    return [_held(cue, starts) for cue in cues]


def _narrow(word: Word) -> Iterator[Word]:
    if len(word.text) <= WIDTH:
        yield word
        return
    pieces = spread([word.text[at : at + WIDTH] for at in range(0, len(word.text), WIDTH)], word.start, word.end)
    yield from (replace(piece, spaced=word.spaced and not n) for n, piece in enumerate(pieces))


def _best_runs(words: Sequence[Word], label: str) -> list[tuple[Sequence[Word], tuple[str, ...]]]:
    """The cheapest split: few cues, evenly filled, that end at punctuation."""
    best: list[tuple[float, int, tuple[str, ...]]] = [(0, 0, ())] + [(math.inf, 0, ())] * len(words)
    for stop in range(1, len(words) + 1):
        ending = CUE_COST + MID_PHRASE_COST * (not words[stop - 1].text.endswith(PAUSES))
        for first in reversed(range(stop)):
            lines = _lines(words[first:stop], label)
            if not lines or (stop - first > 1 and words[stop - 1].end - words[first].start > LONGEST_SECONDS):
                break
            cost = best[first][0] + ending + (2 * WIDTH - sum(map(len, lines))) ** 2
            best[stop] = min(best[stop], (cost, first, lines))
    runs, stop = [], len(words)
    while stop:
        _, first, lines = best[stop]
        runs.append((words[first:stop], lines))
        stop = first
    return runs[::-1]


def _lines(words: Sequence[Word], label: str) -> tuple[str, ...]:
    """One line, or the two most even ones; none if the words do not fit."""
    text = f"{label} {joined(words)}".lstrip()
    if len(text) <= WIDTH:
        return (text,)
    choices, at = [], len(text)
    for word in reversed(words):
        at -= len(word.text)
        top, bottom = text[:at].rstrip(), text[at:]
        if 0 < len(top) <= WIDTH >= len(bottom):
            choices.append((abs(len(top) - len(bottom)) + MID_PHRASE_LINE * (not top.endswith(PAUSES)), top, bottom))
        at -= word.spaced
    return min(choices)[1:] if choices else ()


def _held(cue: Cue, starts: Sequence[int]) -> Cue:
    """A brief cue stays up longer, but never into the next one, which would look like an overlap."""
    end = max(cue.end, cue.start + 10)  # ASS counts in hundredths
    following = bisect_left(starts, end)
    room = starts[following] if following < len(starts) else cue.start + SHORTEST
    return replace(cue, end=max(end, min(cue.start + SHORTEST, room)))
