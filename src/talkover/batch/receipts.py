"""A receipt says which recording a stem in an output folder belongs to, and what is finished for it."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from talkover.errors import TalkoverError
from talkover.files import write_text
from talkover.formats.names import as_on_disk

FOLDER = ".talkover"


@dataclass
class Receipt:
    stem: str
    name: str  # of the recording's file
    place: str  # see Source
    digest: str = ""
    keys: dict[str, str] = field(default_factory=dict)  # for each finished format, the input and settings behind it
    files: dict[str, list[str]] = field(default_factory=dict)  # for each format, the names written

    def claim(self, folder: Path) -> bool:
        """Take the stem, unless this or another process has."""
        path = _path_of(folder, self.stem)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                return False
            with path.open("x", encoding="utf-8") as file:
                json.dump(asdict(self), file)
        except OSError as error:
            if path.exists():
                return False
            raise TalkoverError(f"cannot write in {folder}: {error.strerror}") from error
        return True

    def save(self, folder: Path) -> None:
        write_text(_path_of(folder, self.stem), json.dumps(asdict(self)))

    def release(self, folder: Path) -> None:
        with suppress(OSError):
            _path_of(folder, self.stem).unlink()
            (folder / FOLDER).rmdir()


def receipts_in(folder: Path) -> Iterator[Receipt]:
    """A damaged receipt is left out. Its stem stays taken, so the files under it are safe."""
    for path in sorted((folder / FOLDER).glob("*.receipt")):
        with suppress(OSError, ValueError, TypeError):
            receipt = Receipt(**json.loads(path.read_bytes()))
            names = [receipt.stem, *(name for own in dict(receipt.files).values() for name in own)]
            if all(Path(name).name == name for name in names):
                yield receipt


def _path_of(folder: Path, stem: str) -> Path:
    return folder / FOLDER / f"{hashlib.sha256(os.fsencode(as_on_disk(stem))).hexdigest()[:24]}.receipt"
