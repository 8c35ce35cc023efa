"""Time numbers. Whisper writes five spoken digits as one word, which the aligner lays on only one or two of them."""

from collections.abc import Sequence
from dataclasses import replace

from talkover.audio import RATE
from talkover.audio.level import audible
from talkover.audio.spans import Span, runs
from talkover.audio.speech import BEGINS, HOP, speech_chances
from talkover.audio.track import Track
from talkover.transcript import Word

type Bursts = list[tuple[float, float]]  # when speech starts and stops

LAG = 0.3  # seconds that a word's sound outlasts its aligned end
SLOWEST_DIGIT, LONGEST_PAUSE, LONGEST_TAIL = 1.2, 1.5, 1.5  # seconds


def digits_in(word: Word) -> int:
    return sum(map(str.isdigit, word.text))


def with_whole_numbers(words: Sequence[Word], track: Track) -> list[Word]:
    """Each number takes in the speech beside it that has no word. `words` are timed within `track`."""
    result = list(words)
    for n, word in enumerate(words):
        if digits_in(word) < 2:
            continue
        earliest = max(result[n - 1].end + LAG if n else 0, word.end - SLOWEST_DIGIT * digits_in(word))
        bursts = _bursts_in(track, Span.of_seconds(min(earliest, word.start), word.end + LONGEST_TAIL))
        end = _end_of(word, words[n + 1].end if n + 1 < len(words) else float("inf"), bursts)
        result[n] = replace(word, start=_start_of(result[n], earliest, bursts), end=end)
        if n + 1 < len(words):
            result[n + 1] = replace(words[n + 1], start=max(words[n + 1].start, end))
    return result


def _bursts_in(track: Track, span: Span) -> Bursts:
    heard = span.widened(RATE // 2, track.length)
    found = runs(speech_chances(audible(track.read(heard))) > BEGINS, HOP)

    def seconds(at: int) -> float:
        return round(min(heard.start + at, track.length) / RATE, 3)

    return [(seconds(run.start), seconds(run.end)) for run in found]


def _start_of(number: Word, earliest: float, bursts: Bursts) -> float:
    start = number.start
    for onset, end in reversed(bursts):
        if earliest <= onset < start < end + LONGEST_PAUSE:
            start = onset
    return start


def _end_of(number: Word, next_end: float, bursts: Bursts) -> float:
    """At the longest pause before the next word."""
    onsets = [*(onset for onset, _ in bursts[1:]), next_end]
    pauses = [
        (onset - end, end)
        for (_, end), onset in zip(bursts, onsets, strict=False)
        if max(number.end, end) < onset <= next_end and -LAG < end - number.end < LONGEST_TAIL
    ]
    return max(max(pauses, default=(0, 0))[1], number.end)
