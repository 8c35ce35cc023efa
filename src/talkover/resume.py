"""Keep a recording's finished steps until its results are written, so that an interrupted run loses little."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from talkover.entries import Arrays, key_of, read_entry, write_entry
from talkover.errors import TalkoverError
from talkover.files import fitted_folder

KEEP_SECONDS = 7 * 24 * 3600

_folder: ContextVar[Path | None] = ContextVar("folder", default=None)


@contextmanager
def resuming(run: object) -> Iterator[None]:
    """Within this, steps are kept under `run`, whose repr must stand for the recording and the settings."""
    for folder in _unfinished().glob("*"):
        with suppress(OSError):  # another process may be doing the same
            if time.time() - folder.stat().st_mtime > KEEP_SECONDS:
                shutil.rmtree(folder)
    token = _folder.set(_unfinished() / key_of(run))
    try:
        yield
    finally:
        _folder.reset(token)


def forget_steps(run: object = None) -> None:
    """Those of one run or, given None, of all."""
    shutil.rmtree(_unfinished() / ("" if run is None else key_of(run)), ignore_errors=True)


def finished(step: object) -> Arrays | None:
    """What an interrupted run left for `step`, whose repr must stand for all that it depends on."""
    folder = _folder.get()
    return read_entry(folder / key_of(step)) if folder else None


def finish(step: object, result: Arrays) -> Arrays:
    if folder := _folder.get():
        with suppress(TalkoverError):  # a full cache must not stop the work itself
            write_entry(folder / key_of(step), result)
    return result


def once(step: object, work: Callable[[], Arrays]) -> Arrays:
    return finished(step) or finish(step, work())


def fingerprint(samples: np.ndarray) -> str:
    return hashlib.sha256(samples.tobytes()).hexdigest()


def packed(value: Any) -> Arrays:
    """Anything that JSON holds, as a step's result."""
    return {"json": np.frombuffer(json.dumps(value).encode(), np.uint8)}


def unpacked(result: Arrays) -> Any:
    return json.loads(result["json"].tobytes())


def _unfinished() -> Path:
    return fitted_folder() / "unfinished"
