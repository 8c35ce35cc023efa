import threading
import time
from contextlib import ExitStack
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from talkover import Settings, TalkoverError
from talkover.server.rules import Rules
from talkover.transcript import Segment, Transcript, Word


@pytest.fixture
def serve():
    """Start a real server on loopback, and return the official client for it."""
    if not all(map(find_spec, ["fastapi", "uvicorn", "openai"])):
        pytest.skip("needs the server extra and the openai package")
    from openai import OpenAI

    from talkover.server.run import configured, listen

    with ExitStack() as stack:

        def start(**rules):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            server = configured(Settings(model="tiny", adapt=False, stored_voices=False), Rules(**rules))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            return stack.enter_context(OpenAI(base_url=url, api_key=rules.get("api_key", "none"), max_retries=0))

        yield start


@pytest.fixture
def pipeline(serve, monkeypatch):
    """A stand-in that says back the text of its upload, once `gate` is open."""
    state = SimpleNamespace(gate=threading.Event(), calls=[], stopped=0)
    state.gate.set()

    def transcribe(audio, voices, settings, progress):
        text = audio.read().decode()
        state.calls.append(SimpleNamespace(text=text, file=audio, voices=voices, settings=settings))
        if text == "bad":
            raise TalkoverError("the audio: not an audio file")
        try:
            progress("Separating", 1, 2)
            while not state.gate.wait(0.01):
                progress("Separating", 1, 2)
        except Exception:
            state.stopped += 1
            raise
        if text == "crash":
            raise RuntimeError("/a/private/path")
        first = Segment.of("Speaker 1", [Word(text[:20], 0, 2, 0.5)])
        second = Segment.of("Speaker 2", [Word("Me", 1, 2, 1.0), Word("too.", 2, 3, 1.0)])
        return Transcript("audio", (first, second), "en", 4.0), None, None

    monkeypatch.setattr("talkover.server.exchange.transcribe_with_voices", transcribe)
    yield state
    state.gate.set()


@pytest.fixture
def until():
    def wait(condition):
        for _ in range(2000):
            if condition():
                return
            time.sleep(0.01)
        pytest.fail("it never came true")

    return wait
