"""SegLST, the JSON that MeetEval and the CHiME challenges read: a list with an object for each segment."""

import json
import math
from pathlib import Path
from typing import Any

from talkover.errors import TalkoverError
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
            "word_times": [
                {"word": word.text, "start_time": word.start, "end_time": word.end, "confidence": word.confidence}
                for word in segment.words
            ],
        }
        for segment in transcript.segments
    ]
    return json.dumps(rows, ensure_ascii=False, indent=1) + "\n"


def from_seglst(text: str, path: Path) -> Transcript:
    try:
        rows = json.loads(text)
    except json.JSONDecodeError as error:
        raise TalkoverError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from error
    if not isinstance(rows, list):
        raise TalkoverError(f"{path}: not SegLST, which is a list of segments")
    segments = []
    for number, row in enumerate(rows, 1):
        try:
            segments.append(_segment(row))
        except KeyError as error:
            raise TalkoverError(f"{path}: segment {number} has no {error}") from error
        except (TypeError, ValueError, AttributeError) as error:
            raise TalkoverError(
                f"{path}: segment {number} needs times in seconds and its words as one string"
            ) from error
    sessions = {str(row.get("session_id", path.stem)) for row in rows} or {path.stem}
    if len(sessions) > 1:
        raise TalkoverError(f"{path}: holds {len(sessions)} recordings (session_id); give one at a time")
    language = rows[0].get("language") if rows else None
    return Transcript(sessions.pop(), tuple(sorted(segments, key=lambda segment: segment.start)), language)


def _seconds(value: Any) -> float:
    if not 0 <= (seconds := float(value)) < math.inf:
        raise ValueError(value)
    return seconds


def _segment(row: dict[str, Any]) -> Segment:
    text, words, at = " ".join(row["words"].split()), [], 0
    for item in row.get("word_times", []):
        spaced = not at or not text.startswith(item["word"], at)
        at = text.find(item["word"], at) + len(item["word"])
        words.append(
            Word(item["word"], _seconds(item["start_time"]), _seconds(item["end_time"]), item.get("confidence"), spaced)
        )
    start, end = _seconds(row["start_time"]), _seconds(row["end_time"])
    return Segment(str(row["speaker"]), start, end, text, tuple(words), bool(row.get("overlapped")))
