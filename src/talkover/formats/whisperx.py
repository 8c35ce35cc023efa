"""The JSON that WhisperX writes with --diarize."""

import json
from typing import Any

from talkover.formats.timing import timed_words
from talkover.transcript import Transcript, Word

NOBODY = "Unknown"


def to_whisperx(transcript: Transcript) -> str:
    words = [[_word(word, one.speaker) for word in timed_words(one)] for one in transcript.segments]
    segments = [
        {"start": round(one.start, 3), "end": round(one.end, 3), "text": one.text, "words": own, "speaker": one.speaker}
        for one, own in zip(transcript.segments, words, strict=True)
    ]
    document = {
        "segments": segments,
        "word_segments": [word for own in words for word in own],
        "language": transcript.language,
    }
    return json.dumps(document, ensure_ascii=False) + "\n"


def as_seglst_row(segment: dict[str, Any]) -> dict[str, Any]:
    """WhisperX leaves out the speaker where it found none, and the times of words that it could not align."""
    return {
        "speaker": segment.get("speaker", NOBODY),
        "start_time": segment["start"],
        "end_time": segment["end"],
        "words": segment["text"],
        "word_times": [
            {
                "word": word["word"],
                "start_time": word["start"],
                "end_time": word["end"],
                "confidence": word.get("score", word.get("probability")),
            }
            for word in segment.get("words") or []
            if "start" in word
        ],
    }


def _word(word: Word, speaker: str) -> dict[str, Any]:
    score = {} if word.confidence is None else {"score": word.confidence}
    return {"word": word.text, "start": round(word.start, 3), "end": round(word.end, 3), **score, "speaker": speaker}
