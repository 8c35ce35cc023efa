"""One request, from its upload to its answer. It holds a place in the queue for just that long."""

import asyncio
import json
import logging
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi import Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from talkover.batch.order import sound_of
from talkover.errors import TalkoverError
from talkover.formats import render
from talkover.pipeline import transcribe_with_voices
from talkover.progress import Progress
from talkover.server.answers import answer, events
from talkover.server.desk import Desk
from talkover.server.form import MAX_FIELD_BYTES, MAX_FIELDS, NOT_AN_UPLOAD, Upload, read_form
from talkover.server.refusal import Refusal
from talkover.settings import Settings

type Event = dict[str, Any]

QUIET_SECONDS = 10  # a stream says something at least this often, or proxies would drop it
STREAM_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-store")]


class Exchange(Response):
    """A response that reads its own request, so that one `with` block spans the upload, the work and the stream."""

    def __init__(self, desk: Desk, settings: Settings, tidy: Callable[[], None], as_page: bool = False) -> None:
        super().__init__()
        self.desk, self.settings, self.tidy, self.as_page = desk, settings, tidy, as_page
        self.streaming = False  # once it is, the status has been sent

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.send, request = send, Request(scope, receive)
        try:
            if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
                raise Refusal(400, NOT_AN_UPLOAD, "file")
            with self.desk.place():
                async with request.form(max_files=1, max_fields=MAX_FIELDS, max_part_size=MAX_FIELD_BYTES) as form:
                    result = await self._await_result(read_form(form, self.settings), receive)
        except ClientDisconnect:
            return
        except Exception as error:
            refusal = _as_refusal(error)
            result = [refusal.body] if self.streaming else refusal.response()
        if isinstance(result, Response):
            await result(scope, receive, send)
        else:
            await self._stream("".join(map(_data, result)), more=False)

    async def _await_result(self, upload: Upload, receive: Receive) -> Response | Iterable[Event]:
        news: asyncio.Queue[Event] = asyncio.Queue()

        def progress(stage: str, done: float, total: float) -> None:
            if self.as_page or upload.fields.stream:
                news.put_nowait({"type": "progress", "stage": stage, "share": round(done / total, 3) if total else 0})

        work = asyncio.create_task(self.desk.run(lambda report: self._work(upload, report), progress))
        hang_up, relay = asyncio.ensure_future(receive()), asyncio.create_task(self._relay(news))
        try:
            await asyncio.wait([work, hang_up], return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise ClientDisconnect
            return work.result()
        finally:
            for task in (work, hang_up, relay):
                task.cancel()

    async def _relay(self, news: asyncio.Queue[Event]) -> None:
        """The stream opens with the first progress, so bad input still gets a status of its own."""
        event = await news.get()
        while True:
            # OpenAI's clients know no progress event, and skip a comment.
            await self._stream(_data(event) if self.as_page else f": {event['stage']} {event['share']:.0%}\n\n")
            with suppress(TimeoutError):
                async with asyncio.timeout(QUIET_SECONDS):
                    event = await news.get()

    async def _stream(self, text: str, more: bool = True) -> None:
        if not self.streaming:
            self.streaming = True
            await self.send({"type": "http.response.start", "status": 200, "headers": STREAM_HEADERS})
        await self.send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    def _work(self, upload: Upload, progress: Progress) -> Response | Iterable[Event]:
        try:
            audio, voices = upload.file.file, upload.voices()
            transcript, recording, separation = transcribe_with_voices(audio, voices, upload.settings, progress)
        finally:
            self.tidy()
        transcript = replace(transcript, session_id=upload.stem)
        if self.as_page:
            progress("Writing the page", 0, 1)
            return [{"type": "page", "html": render(transcript, "html", sound_of(recording, separation))}]
        return list(events(transcript, upload)) if upload.fields.stream else answer(transcript, upload)


def _data(event: Event) -> str:
    return f"data: {json.dumps(event)}\n\n"


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        return Refusal(error.status_code, error.detail)
    if isinstance(error, TalkoverError):  # its options are this request's fields
        message = re.sub(r"(?<!\S)--([a-z-]+)", lambda option: option[1].replace("-", "_"), str(error))
        return Refusal(400, message, "language" if message.startswith("language") else None)
    logging.getLogger("uvicorn.error").error("A transcription failed", exc_info=error)
    return Refusal(500, "the server failed to transcribe this; its log has the cause")
