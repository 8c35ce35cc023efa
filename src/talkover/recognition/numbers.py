"""Time numbers. Whisper writes five spoken digits as one word, which the aligner lays on only one or two of them."""

from collections.abc import Sequence
from dataclasses import replace

from talkover.audio import RATE, Samples
from talkover.audio.spans import runs
from talkover.audio.speech import BEGINS, HOP
from talkover.transcript import Word

LAG = 0.3  # seconds that a word's sound outlasts its aligned end
SLOWEST_DIGIT, LONGEST_TAIL = 1.2, 1.5  # seconds


def digits_in(word: Word) -> int:
    return sum(map(str.isdigit, word.text))


def with_whole_numbers(words: Sequence[Word], chances: Samples) -> list[Word]:
    """Each number takes in the speech beside it that has no word. `chances` are the speech detector's."""
    bursts = [(run.start * HOP / RATE, run.end * HOP / RATE) for run in runs(chances > BEGINS)]
    result = list(words)
    for n, word in enumerate(words):
        if digits_in(word) < 2:
            continue
        free_from = result[n - 1].end if n else -LAG
        earliest = max(free_from + LAG, word.end - SLOWEST_DIGIT * digits_in(word))
        start = min([result[n].start, *(onset for onset, _ in bursts if onset >= earliest)])
        end = _end_of(word, words[n + 1].end if n + 1 < len(words) else float("inf"), bursts)
        result[n] = replace(word, start=start, end=end)
        if n + 1 < len(words):
            result[n + 1] = replace(words[n + 1], start=max(words[n + 1].start, end))
    return result


def _end_of(number: Word, next_end: float, bursts: list[tuple[float, float]]) -> float:
    """At the longest pause before the next word."""
    onsets = [*(onset for onset, _ in bursts[1:]), float("inf")]
    pauses = [
        (onset - end, end)
        for (_, end), onset in zip(bursts, onsets, strict=False)
        if number.end < onset <= next_end and -LAG < end - number.end < LONGEST_TAIL
    ]
    return max(max(pauses, default=(0, 0))[1], number.end)
