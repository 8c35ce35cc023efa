"""NIST's formats for scoring: RTTM (who spoke when), STM (segments) and CTM (words)."""

from collections.abc import Callable
from pathlib import Path

from talkover.errors import TalkoverError
from talkover.formats.names import as_field, in_fields
from talkover.formats.reading import one_recording, seconds
from talkover.formats.timing import milliseconds, timed_words
from talkover.transcript import Segment, Transcript, Word

NOT_SPEECH = {"ignore_time_segment_in_scoring", "inter_segment_gap"}
RTTM_RECORDS = {
    *("SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER", "EDIT", "IP", "SU"),
    *("CB", "A/P", "SPEAKER", "SPKR-INFO"),
}


def to_rttm(transcript: Transcript) -> str:
    session, names = as_field(transcript.session_id), in_fields(transcript.speakers)
    return "".join(
        f"SPEAKER {session} 1 {_start_and_length(one)} <NA> <NA> {names[one.speaker]} <NA> <NA>\n"
        for one in transcript.segments
    )


def to_stm(transcript: Transcript) -> str:
    session, names = as_field(transcript.session_id), in_fields(transcript.speakers)
    lines = []
    for one in transcript.segments:
        label = "<o> " * one.text.startswith("<")  # or the first word would be read as the label
        lines.append(f"{session} 1 {names[one.speaker]} {one.start:.3f} {one.end:.3f} {label}{one.text}\n")
    return "".join(lines)


def to_ctm(transcript: Transcript) -> str:
    session, lines = as_field(transcript.session_id), []
    for word in sorted((word for one in transcript.segments for word in timed_words(one)), key=lambda word: word.start):
        confidence = "" if word.confidence is None else f" {word.confidence:.3f}"
        lines.append(f"{session} 1 {_start_and_length(word)} {'_'.join(word.text.split())}{confidence}\n")
    return "".join(lines)


def from_stm(text: str, path: Path) -> Transcript:
    def parse(fields: list[str]) -> tuple[str, Segment] | None:
        session, _, speaker, start, end, *words = fields
        words = words[1:] if words and words[0].startswith("<") and words[0].endswith(">") else words
        if seconds(end) < seconds(start):
            raise ValueError(end)
        said = " ".join(words)
        if {speaker.lower(), said.lower()} & NOT_SPEECH:
            return None
        return session, Segment(speaker, seconds(start), seconds(end), said)

    return _read(text, path, parse, "STM (recording, channel, speaker, start, end, words)")


def from_rttm(text: str, path: Path) -> Transcript:
    """Turns without words."""

    def parse(fields: list[str]) -> tuple[str, Segment] | None:
        if fields[0].upper() not in RTTM_RECORDS or len(fields) > 10:
            raise ValueError(fields)
        if fields[0].upper() != "SPEAKER":
            return None
        _, session, _, start, length, _, _, speaker, *_ = fields
        return session, Segment(speaker, seconds(start), round(seconds(start) + seconds(length), 6), "")

    return _read(
        text, path, parse, "RTTM (SPEAKER, recording, channel, start, length, <NA>, <NA>, speaker, <NA>, <NA>)"
    )


def _read(text: str, path: Path, parse: Callable[[list[str]], tuple[str, Segment] | None], kind: str) -> Transcript:
    rows: list[tuple[str, Segment]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if (fields := line.split()) and not fields[0].startswith(";"):
            try:
                rows += filter(None, [parse(fields)])
            except ValueError as error:
                raise TalkoverError(f"{path}, line {number}: not {kind}") from error
    return one_recording(path, (session for session, _ in rows), (segment for _, segment in rows))


def _start_and_length(timed: Segment | Word) -> str:
    start, end = milliseconds(timed.start), milliseconds(timed.end)
    return f"{start / 1000:.3f} {max(end - start, 0) / 1000:.3f}"
