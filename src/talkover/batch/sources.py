"""The recordings that a command line names."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from talkover.audio.read import audio_files
from talkover.batch.receipts import receipts_in
from talkover.errors import TalkoverError


@dataclass(frozen=True)
class Source:
    path: Path
    label: str  # what messages call it
    subfolder: Path = Path()  # within the folder that it was found in, and so within the output folder
    piped: bool = False

    @cached_property
    def digest(self) -> str:
        return digest_of(self.path)

    @cached_property
    def place(self) -> str:
        """Stands for where the file is, without giving its path away. What was piped is known only by its content."""
        return self.digest if self.piped else hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()

    def blame(self, error: TalkoverError) -> str:
        """The message, naming this recording. An error in an option is no fault of the recording's, and is raised."""
        message = str(error).removeprefix(f"{self.path}: ").removeprefix(f"{self.label}: ")
        if message.startswith("--"):
            raise error
        return f"{self.label}: {message}"


def digest_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise TalkoverError(f"{path}: {error.strerror}") from error


@contextmanager
def open_sources(locations: Sequence[Path]) -> Iterator[list[Source]]:
    """Each file once, however often it is named. Pipes are copied to disk for as long as the context lasts."""
    with ExitStack() as stack:
        sources = []
        for location in dict.fromkeys(locations):
            if str(location) == "-" or location.is_fifo():
                sources.append(_spooled(location, Path(stack.enter_context(tempfile.TemporaryDirectory()))))
            elif location.is_dir():
                sources += _found_in(location)
            else:
                sources.append(Source(location, str(location)))
        unique: dict[str, Source] = {}
        for source in sources:
            unique.setdefault(os.path.realpath(source.path), source)
        yield list(unique.values())


def _spooled(location: Path, folder: Path) -> Source:
    path, standard = folder / "audio", str(location) == "-"
    with path.open("wb") as copy, ExitStack() as stack:
        shutil.copyfileobj(sys.stdin.buffer if standard else stack.enter_context(location.open("rb")), copy)
    return Source(path, "standard input" if standard else str(location), piped=True)


def _found_in(folder: Path) -> list[Source]:
    """Voices that an earlier run separated into this folder are not recordings."""

    @cache
    def written_in(parent: Path) -> set[str]:
        return {name for receipt in receipts_in(parent) for names in receipt.files.values() for name in names}

    paths = [path for path in audio_files(folder) if path.name not in written_in(path.parent)]
    if not paths:
        raise TalkoverError(f"{folder}: holds only voices that talkover separated; name those files to use them")
    return [Source(path, str(path), path.parent.relative_to(folder)) for path in paths]
