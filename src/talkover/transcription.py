"""From separated voices to words, and from words to segments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple

import numpy as np

from talkover.audio import RATE
from talkover.audio.features import FEATURE_HOP
from talkover.audio.spans import Span, merged
from talkover.diarization.turns import Turns
from talkover.progress import Progress, tracked
from talkover.recognition import Passage, Recogniser
from talkover.recognition.leaks import without_leaks
from talkover.recognition.numbers import with_whole_numbers
from talkover.recognition.packing import Window, pack
from talkover.recognition.remains import without_remains
from talkover.resume import fingerprint, finish, finished, packed, unpacked
from talkover.separated import Separation
from talkover.separation import Reconstructor
from talkover.streams import Stream
from talkover.transcript import Segment, Word, sentences

OVERLAPPED = RATE * 3 // 10  # turns have margins, so a briefer overlap is only a change of speaker


def hear_each(separation: Separation, recogniser: Recogniser, progress: Progress) -> list[list[Word]]:
    """Each voice's words, from its own stream."""
    streams, longest = separation.streams, round(recogniser.longest_seconds * RATE)
    windows = [pack(stream.spans, stream.track, longest) for stream in streams]
    jobs = [(n, window) for n, own in enumerate(windows) for window in own]
    jobs.sort(key=lambda job: _separated(streams[job[0]], job[1]))  # one separated window slows its whole batch
    steps = [(streams[n].voice.digest, fingerprint(window.samples(streams[n].track))) for n, window in jobs]
    heard = _recognised(recogniser, steps, lambda job: _passage(streams[jobs[job][0]], jobs[job][1], recogniser))
    placed = {
        (n, window): list(map(window.placed, next(heard))) for n, window in tracked(jobs, "Transcribing", progress)
    }
    words = [[word for window in own for word in placed[n, window]] for n, own in enumerate(windows)]
    tracks = [stream.track for stream in streams]
    words = without_remains(without_leaks(words, tracks), tracks)
    return list(map(with_whole_numbers, words, tracks, strict=True))


def hear_together(separation: Separation, recogniser: Recogniser, progress: Progress) -> list[list[Word]]:
    """One pass over the mixture. Each word goes to the voice that is likeliest while it lasts."""
    mixture, turns = separation.recording.mono, separation.turns
    windows = pack(merged(span for span, _ in turns.stretches), mixture, round(recogniser.longest_seconds * RATE))
    heard = _recognised(recogniser, windows, lambda job: Passage(windows[job].samples(mixture)))
    words: list[list[Word]] = [[] for _ in separation.streams]
    for window in tracked(windows, "Transcribing", progress):
        for word in with_whole_numbers(list(map(window.placed, next(heard))), mixture):
            span = Span.of_seconds(word.start, word.end).widened(2 * FEATURE_HOP, mixture.length)
            chances = [stream.scene.turns.chance(stream.number, span) for stream in separation.streams]
            words[int(np.argmax(chances))].append(word)
    return words


def as_segments(speakers: Sequence[str], words: Sequence[list[Word]], turns: Turns) -> tuple[Segment, ...]:
    def overlapped(sentence: list[Word]) -> bool:
        stretches = turns.during(Span.of_seconds(sentence[0].start, sentence[-1].end))
        shared = sum(span.length for span, voices in stretches if len(voices) > 1)
        return shared > min(OVERLAPPED, sum(span.length for span, _ in stretches) // 2)

    segments = (
        Segment.of(speaker, sentence, overlapped(sentence))
        for speaker, own in zip(speakers, words, strict=True)
        for sentence in sentences(own)
    )
    return tuple(sorted(segments, key=lambda segment: segment.start))


def _recognised(
    recogniser: Recogniser, steps: Sequence[object], passage: Callable[[int], Passage]
) -> Iterator[list[Word]]:
    """The words of each step's passage, leaving out the work that an interrupted run did."""
    earlier = list(map(finished, steps))
    heard = recogniser.recognise(passage(job) for job, result in enumerate(earlier) if not result)
    for step, result in zip(steps, earlier, strict=True):
        rows = unpacked(result or finish(step, packed(list(map(astuple, next(heard))))))
        yield [Word(*row) for row in rows]


def _separated(stream: Stream, window: Window) -> bool:
    return any(overlap.length > OVERLAPPED for span in window.spans for overlap, _ in stream.overlaps(span))


def _passage(stream: Stream, window: Window, recogniser: Recogniser) -> Passage:
    samples, log_mel = window.samples(stream.track), None
    if isinstance(stream.scene.separator, Reconstructor) and any(map(stream.overlaps, window.spans)):
        log_mel = recogniser.front_end.log_mel(samples)
        for offset, span in zip(window.offsets, window.spans, strict=True):
            stream.reconstruct(span, log_mel[offset // FEATURE_HOP :], recogniser.front_end)
    return Passage(samples, stream.voice, log_mel, _separated(stream, window))
