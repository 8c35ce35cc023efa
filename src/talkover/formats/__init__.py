"""Transcripts as files. A new format is one file here and one line in `WRITERS`."""

from collections.abc import Callable
from pathlib import Path

from talkover.files import read_text
from talkover.formats.seglst import from_seglst, to_seglst
from talkover.formats.text import to_text
from talkover.transcript import Transcript

WRITERS: dict[str, Callable[[Transcript], str]] = {"txt": to_text, "json": to_seglst}


def read_transcript(path: Path) -> Transcript:
    return from_seglst(read_text(path), path)
