"""What every request must pass before any of its body is read."""

import asyncio
import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from talkover.server.refusal import Refusal
from talkover.server.rules import Rules

KEYLESS = {"/", "/health"}


class Guard:
    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self.app, self.rules = app, rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif refusal := self._refusal(Headers(scope=scope), scope["path"]):
            await refusal.response()(scope, receive, send)
        else:
            await self.app(scope, self._limited(receive), send)

    def _refusal(self, headers: Headers, path: str) -> Refusal | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self.rules.knows(host):
            return Refusal(403, "this server does not answer to that name; see --allow-host", code="unknown_host")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return Refusal(403, "requests from other web sites are refused", code="other_origin")
        if self.rules.api_key and path not in KEYLESS:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(key.encode(), self.rules.api_key.encode()):
                return Refusal(401, "the API key is missing or wrong", code="invalid_api_key")
        return self._too_large() if int(headers.get("content-length", 0)) > self.rules.max_bytes else None

    def _too_large(self) -> Refusal:
        return Refusal(413, f"the request is past the limit of {self.rules.max_upload:g} MB", "file", "file_too_large")

    def _limited(self, receive: Receive) -> Receive:
        """For bodies that state no length, and those that stop coming."""
        size, uploading = 0, True

        async def limited() -> Message:
            nonlocal size, uploading
            try:
                async with asyncio.timeout(self.rules.stalled_seconds if uploading else None):
                    message = await receive()
            except TimeoutError:
                raise Refusal(408, "the upload stalled") from None
            size, uploading = size + len(message.get("body", b"")), message.get("more_body", False)
            if size > self.rules.max_bytes:
                raise self._too_large()
            return message

        return limited
