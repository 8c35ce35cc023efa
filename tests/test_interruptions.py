"""An interrupted run stops promptly, and the next one goes on from it."""

import signal
import subprocess
import sys

import numpy as np
import pytest

import talkover
from talkover.audio.read import read_audio
from talkover.audio.write import write_flac
from talkover.batch.order import Order
from talkover.files import fitted_folder
from talkover.recognition.whisper import Whisper
from talkover.separation.neural import separator

ORDER = Order(["json"], talkover.Settings(model="tiny", language="en", speakers=2, tune=["steps=2"]))


@pytest.fixture
def recording(examples, tmp_path):
    with (path := tmp_path / "talk.flac").open("wb") as file:
        write_flac(file, [np.concatenate([read_audio(examples / f"{name}.opus") for name in ("host", "guest")])])
    return path


def transcript(recording, stop_at=None):
    def progress(stage, done, total):
        if (stage, done) == stop_at:
            raise KeyboardInterrupt

    (piece,) = ORDER.fulfil(recording, "talk", ["json"], progress)
    with (path := recording.with_suffix(".json")).open("wb") as file:
        piece.write(file)
    return path.read_text()


def kept_steps():
    return list(fitted_folder().glob("unfinished/*/*"))


def test_finished_work_is_not_redone_and_then_leaves_no_trace(recording, monkeypatch):
    passages, recognise = [], Whisper.recognise
    monkeypatch.setattr(
        Whisper, "recognise", lambda self, given: recognise(self, (passages.append(p) or p for p in given))
    )
    whole, windows = transcript(recording), len(passages)
    assert windows > 1 and not kept_steps()

    with pytest.raises(KeyboardInterrupt):
        transcript(recording, stop_at=("Transcribing", 1))
    assert all(path.stat().st_mode & 0o077 == 0 for path in kept_steps())
    passages.clear()
    monkeypatch.setattr(separator, "adapt", None)
    monkeypatch.setattr(separator.NeuralSeparator, "activity", None)
    assert transcript(recording) == whole
    assert len(passages) == windows - 1 and not kept_steps()


def test_removing_a_voice_removes_unfinished_work(recording, examples):
    talkover.enroll("host", examples / "host.opus")
    with pytest.raises(KeyboardInterrupt):
        transcript(recording, stop_at=("Transcribing", 0))
    assert kept_steps()
    talkover.remove_voice("host")
    assert not [path for path in fitted_folder().rglob("*") if path.is_file()]


def test_ctrl_c_ends_a_native_call_that_would_take_hours():
    script = """
import hashlib
from talkover.cli.interrupt import exit_promptly_on_interrupt
exit_promptly_on_interrupt()
print(flush=True) or hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1, 1024)
"""
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, preexec_fn=default) as process:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(60) == 130
        finally:
            process.kill()
