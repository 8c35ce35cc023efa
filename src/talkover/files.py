"""Where talkover keeps things, and how it writes them."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from talkover.errors import TalkoverError


def voices_folder() -> Path:
    return Path(os.environ.get("TALKOVER_VOICES") or platformdirs.user_data_path("talkover") / "voices")


def fitted_folder() -> Path:
    return Path(os.environ.get("TALKOVER_FITTED") or platformdirs.user_cache_path("talkover") / "fitted")


def models_folder() -> Path:
    return Path(os.environ.get("TALKOVER_MODELS") or platformdirs.user_cache_path("talkover") / "models")


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    """Write `path` whole or not at all. A private file, and a folder made for it, are for their owner alone."""
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if private:
                    draft.chmod(0o600)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TalkoverError(f"cannot write {path}: {error.strerror}") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TalkoverError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise TalkoverError(f"{path}: {error.strerror}") from error


def file_name_for(name: str) -> str:
    """A speaker's name as part of a file name that is safe on every system. Unsafe characters become %XX."""
    return "".join(f"%{ord(char):02X}" if char in '%/\\:*?"<>|' or char < " " else char for char in name)


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    kept = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(path) for path in kept):
            raise TalkoverError(f"{output} is an input and would be overwritten; choose another --output-dir")
