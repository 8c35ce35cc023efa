"""The routes."""

import os
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any
from unittest.mock import patch

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Template
from starlette.exceptions import HTTPException

from talkover.formats import page
from talkover.server.desk import Desk
from talkover.server.exchange import Exchange
from talkover.server.form import check_model, model_names
from talkover.server.guard import Guard
from talkover.server.refusal import Refusal
from talkover.server.rules import Rules
from talkover.settings import Settings


def create_app(settings: Settings, rules: Rules) -> FastAPI:
    desk, started = Desk(rules.queue), int(time.time())

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        """What is fitted to a client's voices goes to a folder of the server's own, never to the lasting cache."""
        with tempfile.TemporaryDirectory(prefix="talkover-") as folder, patch.dict(os.environ, TALKOVER_FITTED=folder):
            app.state.fitted = Path(folder)
            yield
            desk.close()

    def forget_voices() -> None:
        for path in app.state.fitted.glob("*"):
            path.unlink()

    def described(model: str) -> dict[str, Any]:
        return {"id": model, "object": "model", "created": started, "owned_by": "talkover"}

    app = FastAPI(openapi_url=None, lifespan=lifespan)  # FastAPI's own pages load scripts from the internet
    app.add_middleware(Guard, rules=rules)

    @app.exception_handler(Refusal)
    async def refused(request: Request, error: Refusal) -> Response:
        return error.response()

    @app.exception_handler(HTTPException)
    async def not_served(request: Request, error: HTTPException) -> Response:
        return Refusal(error.status_code, error.detail).response()

    @app.post("/v1/audio/transcriptions")
    async def transcriptions() -> Response:
        return Exchange(desk, settings, forget_voices)

    @app.post("/page")
    async def transcription_as_page() -> Response:
        return Exchange(desk, settings, forget_voices, as_page=True)

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [described(name) for name in model_names(settings)]}

    @app.get("/v1/models/{name:path}")
    async def model(name: str) -> dict[str, Any]:
        check_model(name, settings)
        return described(name)

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> dict[str, Any]:
        return {"status": "ok", "requests": desk.taken, "queue": desk.places}

    @app.get("/")
    async def root() -> Response:
        return _drop_page(rules)

    return app


def _drop_page(rules: Rules) -> Response:
    markup, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("drop.html", "drop.js"))
    text = Template(markup, autoescape=True).render(rules=rules, theme=page.asset("theme.css"), script=script)
    # The transcript's page opens in a frame, which inherits this policy.
    policy = (
        f"default-src 'none'; script-src {page.allowed(script)} {page.allowed(page.script())}; connect-src 'self'; "
        "style-src 'unsafe-inline'; img-src data:; media-src blob:; frame-src blob:"
    )
    return HTMLResponse(text, headers={"Content-Security-Policy": policy, "X-Frame-Options": "DENY"})
