"""SegLST, the JSON that MeetEval and the CHiME challenges read: a list with an object for each segment."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from talkover.errors import TalkoverError
from talkover.formats.reading import one_recording, seconds
from talkover.formats.timing import fitted_to
from talkover.formats.whisperx import as_seglst_row
from talkover.transcript import Segment, Transcript, Word


def to_seglst(transcript: Transcript) -> str:
    rows = [
        {
            "session_id": transcript.session_id,
            "speaker": segment.speaker,
            "start_time": round(segment.start, 3),
            "end_time": round(segment.end, 3),
            "words": segment.text,
            "overlapped": segment.overlapped,
            "language": transcript.language,
            "session_duration": transcript.duration,
            "word_times": [
                {"word": word.text, "start_time": word.start, "end_time": word.end, "confidence": word.confidence}
                for word in segment.words
            ],
        }
        for segment in transcript.segments
    ]
    return json.dumps(rows, ensure_ascii=False, indent=1) + "\n"


def from_seglst(text: str, path: Path) -> Transcript:
    """Also reads the `segments` of Whisper, WhisperX and OpenAI's service."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise TalkoverError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error
    foreign = isinstance(document, dict)
    rows = document.get("segments") if foreign else document
    if not isinstance(rows, list):
        raise TalkoverError(f"{path}: not SegLST, which is a list of segments")
    segments, duration = [], None
    for number, row in enumerate(rows, 1):
        try:
            segments.append(_segment(as_seglst_row(row) if foreign else row))
            duration = seconds(row.get("session_duration") or 0) or duration
        except KeyError as error:
            raise TalkoverError(f"{path}: segment {number} has no {error}") from error
        except (TypeError, ValueError, AttributeError) as error:
            raise TalkoverError(
                f"{path}: segment {number} needs times in seconds and its words as one string"
            ) from error
        if segments[-1].end < segments[-1].start:
            raise TalkoverError(f"{path}: segment {number} ends before it starts")
    transcript = one_recording(path, (str(row.get("session_id", path.stem)) for row in rows), segments)
    language = (document if foreign else rows[0] if rows else {}).get("language")
    return replace(transcript, language=language and str(language), duration=duration)


def _segment(row: dict[str, Any]) -> Segment:
    text, start, end = " ".join(row["words"].split()), seconds(row["start_time"]), seconds(row["end_time"])
    words = fitted_to(text, [_word(item) for item in row.get("word_times", [])], start, end)
    return Segment(str(row["speaker"]), start, end, text, words, bool(row.get("overlapped")))


def _word(item: dict[str, Any]) -> Word:
    confidence = None if item.get("confidence") is None else float(item["confidence"])
    return Word(item["word"].strip(), seconds(item["start_time"]), seconds(item["end_time"]), confidence)
