"""A transcript in the shapes that OpenAI's API gives."""

import math
import re
import zlib
from collections.abc import Iterator
from itertools import product
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from fastapi.responses import JSONResponse, PlainTextResponse, Response

from talkover.formats import render
from talkover.server.form import Upload
from talkover.transcript import Segment, Transcript, Word


def answer(transcript: Transcript, upload: Upload) -> Response:
    kind = upload.fields.response_format
    if kind in ("srt", "vtt"):
        return PlainTextResponse(render(transcript, kind), media_type="text/vtt" if kind == "vtt" else None)
    if kind == "text":
        return PlainTextResponse(_text(transcript) + "\n")
    body: dict[str, Any] = {"text": _text(transcript), "usage": {"type": "duration", "seconds": transcript.duration}}
    if kind == "json":
        return JSONResponse(body | _extras(transcript, upload))
    body |= {"task": "transcribe", "duration": transcript.duration}
    if kind == "diarized_json":
        return JSONResponse(body | {"segments": _diarized(transcript, upload)})
    body["language"], labels = transcript.language or "", _labels(transcript, upload)
    if "segment" in upload.fields.timestamp_granularities:
        body["segments"] = [_verbose(n, one, labels[one.speaker]) for n, one in enumerate(transcript.segments)]
    if "word" in upload.fields.timestamp_granularities:
        body["words"] = [
            {"word": word.text, **_times(word), "speaker": labels[one.speaker]}
            for one in transcript.segments
            for word in one.words
        ]
    return JSONResponse(body)


def events(transcript: Transcript, upload: Upload) -> Iterator[dict[str, Any]]:
    """The deltas add up to the final text."""
    diarized = upload.fields.response_format == "diarized_json"
    for n, segment in enumerate(_diarized(transcript, upload)):
        delta = {"type": "transcript.text.delta", "delta": " " * bool(n) + segment["text"]}
        yield from [delta | {"segment_id": segment["id"]}, segment] if diarized else [delta]
    yield {"type": "transcript.text.done", "text": _text(transcript), **_extras(transcript, upload)}


def _text(transcript: Transcript) -> str:
    return " ".join(segment.text for segment in transcript.segments)


def _times(timed: Segment | Word) -> dict[str, float]:
    return {"start": round(timed.start, 3), "end": round(timed.end, 3)}


def _logprob(word: Word) -> float:
    return 0.0 if word.confidence is None else round(math.log(max(word.confidence, 1e-3)), 3)


def _extras(transcript: Transcript, upload: Upload) -> dict[str, Any]:
    extras: dict[str, Any] = {"languages": [{"code": transcript.language}] if transcript.language else []}
    if "logprobs" in upload.fields.include:
        words = [word for segment in transcript.segments for word in segment.words]
        tokens = [" " * (word.spaced and n > 0) + word.text for n, word in enumerate(words)]
        extras["logprobs"] = [
            {"token": token, "bytes": list(token.encode()), "logprob": _logprob(word)}
            for token, word in zip(tokens, words, strict=True)
        ]
    return extras


def _labels(transcript: Transcript, upload: Upload) -> dict[str, str]:
    """Speakers without a name are A, B and so on."""
    given = {name for name, _ in upload.references}
    named = given | {name for name in transcript.speakers if not re.fullmatch(r"Speaker \d+", name)}
    letters = ("".join(one) for length in (1, 2) for one in product(ascii_uppercase, repeat=length))
    free = (letter for letter in letters if letter not in named)
    return {name: name if name in named else next(free) for name in transcript.speakers}


def _diarized(transcript: Transcript, upload: Upload) -> list[dict[str, Any]]:
    labels = _labels(transcript, upload)
    return [
        {
            "type": "transcript.text.segment",
            "id": f"seg_{n}",
            **_times(one),
            "speaker": labels[one.speaker],
            "text": one.text,
        }
        for n, one in enumerate(transcript.segments)
    ]


def _verbose(number: int, segment: Segment, speaker: str) -> dict[str, Any]:
    """Passages are packed before Whisper hears them, so a segment has no window, tokens or no-speech chance."""
    text = segment.text.encode()
    return {
        "id": number,
        **_times(segment),
        "text": segment.text,
        "speaker": speaker,
        "avg_logprob": round(fmean(map(_logprob, segment.words)), 3) if segment.words else 0.0,
        "compression_ratio": round(len(text) / len(zlib.compress(text)), 3),
        **{"seek": 0, "tokens": [], "temperature": 0.0, "no_speech_prob": 0.0},
    }
