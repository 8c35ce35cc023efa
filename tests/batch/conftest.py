from pathlib import Path
from types import SimpleNamespace

import pytest

from talkover import TalkoverError
from talkover.transcript import Segment, Transcript


@pytest.fixture
def heard(monkeypatch, tmp_path):
    """Stands in for the pipeline, in a folder of its own. A "recording" is lines of `speaker: words`."""
    calls = []

    def transcribe(audio, voices, settings, progress):
        calls.append(Path(audio).name)
        text = Path(audio).read_text()
        if failure := {"bad": TalkoverError(f"{audio}: not audio"), "crash": MemoryError("full")}.get(text):
            raise failure
        if text == "interrupt":
            raise KeyboardInterrupt
        rows = (line.split(": ") for line in text.splitlines())
        segments = tuple(Segment(speaker, 0, 1, words) for speaker, words in rows)
        return Transcript("unnamed", segments), SimpleNamespace(mono=None), None

    monkeypatch.setattr("talkover.batch.order.transcribe_with_voices", transcribe)
    monkeypatch.chdir(tmp_path)
    return calls
