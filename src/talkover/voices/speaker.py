"""Enrol one speaker of a recording that has been transcribed."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from talkover.audio.recording import Audio, Recording
from talkover.audio.spans import Span, merged
from talkover.errors import TalkoverError
from talkover.formats import read_transcript
from talkover.transcript import Segment, Transcript, Word
from talkover.voices.samples import Location, as_clip
from talkover.voices.store import StoredVoice, keep
from talkover.voices.voice import Voice, checked_name

MARGIN_SECONDS = 0.25  # word times are no more exact than this
SHORTEST_SECONDS, LEAST_SECONDS, MOST_SECONDS = 1, 2, 600


def enroll_speaker(
    name: str, audio: Audio, transcript: Transcript | Location, speaker: str, *, replace: bool = False
) -> StoredVoice:
    """Keep, under `name`, the stretches in which the transcript's `speaker` talks alone."""
    name = checked_name(name)
    if not isinstance(transcript, Transcript):
        transcript = read_transcript(Path(transcript))
    if speaker not in transcript.speakers:
        raise TalkoverError(
            f"the transcript has no speaker {speaker!r}; it has {', '.join(transcript.speakers) or 'none'}"
        )
    recording = Recording.open(audio, accept_cut_off=True)
    if (end := max(segment.end for segment in transcript.segments)) > recording.seconds + 1:
        raise TalkoverError(
            f"the transcript runs to {end:.0f} s and the recording to {recording.seconds:.0f} s; they do not match"
        )
    clips, seconds = [], 0.0
    for solo in sorted(_solos(transcript, speaker), key=lambda solo: solo.start - solo.end):
        if solo.end - solo.start >= SHORTEST_SECONDS and seconds < MOST_SECONDS:
            samples = recording.mono.read(Span.of_seconds(solo.start, solo.end).widened(1600, recording.length))
            clips.append(as_clip(samples, solo.text or None))
            seconds += solo.end - solo.start
    if seconds < LEAST_SECONDS:
        raise TalkoverError(
            f"{speaker!r} talks alone for under {LEAST_SECONDS} s in this recording, too little to enrol"
        )
    return keep(Voice(name, tuple(clips)), replace)


def _solos(transcript: Transcript, speaker: str) -> Iterator[Segment]:
    others = merged(
        Span.of_seconds(segment.start - MARGIN_SECONDS, segment.end + MARGIN_SECONDS)
        for segment in transcript.segments
        if segment.speaker != speaker
    )

    def alone(word: Word) -> bool:
        span = Span.of_seconds(word.start, word.end)
        following = bisect_left(others, span.start, key=lambda other: other.end)
        return following == len(others) or others[following].start >= span.end

    for segment in (segment for segment in transcript.segments if segment.speaker == speaker):
        for is_alone, words in groupby(segment.words or [Word(segment.text, segment.start, segment.end)], alone):
            if is_alone:
                yield Segment.of(speaker, words)
