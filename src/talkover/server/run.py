"""Start the server. The port and the models are checked before it says that it is ready."""

import socket

import uvicorn

from talkover.errors import TalkoverError
from talkover.methods import checked
from talkover.progress import Progress
from talkover.recognition import DECODERS, load_recogniser
from talkover.server.app import create_app
from talkover.server.rules import Rules
from talkover.settings import Settings

GRACE_SECONDS = 3  # for requests at hand, after Ctrl-C


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise TalkoverError(f"cannot listen on {host}, port {port}: {reason}") from error


def load_models(settings: Settings, progress: Progress) -> None:
    if checked(settings).method not in DECODERS:
        load_recogniser(settings, progress)


def configured(settings: Settings, rules: Rules) -> uvicorn.Server:
    app = create_app(settings, rules)
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=GRACE_SECONDS))


def run(listener: socket.socket, settings: Settings, rules: Rules) -> None:
    configured(settings, rules).run([listener])
