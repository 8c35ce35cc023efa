"""talkover serve."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated

from cyclopts import Parameter

from talkover.cli.console import progress_bar, tell
from talkover.cli.options import Repeated
from talkover.errors import TalkoverError
from talkover.server.rules import Rules
from talkover.settings import Settings


@dataclass(frozen=True, kw_only=True)
class ServerSettings(Settings):
    stored_voices: Annotated[
        bool, Parameter(negative=(), help="Name speakers by your stored voices, which tells every client who they are.")
    ] = False


DEFAULTS = ServerSettings()


def serve(
    *,
    host: str = Rules.host,
    port: int = 8000,
    api_key: Annotated[str | None, Parameter(env_var="TALKOVER_API_KEY")] = None,
    allow_host: Repeated = (),
    max_upload: float = Rules.max_upload,
    queue: int = Rules.queue,
    settings: Annotated[ServerSettings, Parameter(name="*")] = DEFAULTS,
) -> None:
    """Answer OpenAI's transcription API, and serve a page to drop recordings on.

    Parameters
    ----------
    host
        The address to listen on. Any but loopback needs an API key.
    port
        The port to listen on; 0 takes a free one.
    api_key
        What clients must send as their bearer token.
    allow_host
        A further name by which clients reach the server. Repeat for each.
    max_upload
        The largest request, in megabytes.
    queue
        How many requests are held at once, counting the one at work.
    """
    rules = Rules(host, api_key, tuple(allow_host), max_upload, queue)
    if not all(map(find_spec, ["fastapi", "python_multipart", "uvicorn"])):
        raise TalkoverError("talkover serve needs FastAPI: install talkover with its server extra")
    from talkover.server.run import listen, load_models, run

    with listen(host, port) as listener:
        with progress_bar(quiet=False) as progress:
            load_models(settings, progress)
        address, port = listener.getsockname()[:2]
        tell(f"listening on http://{f'[{address}]' if ':' in address else address}:{port}")
        run(listener, settings, rules)
