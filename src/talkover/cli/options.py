"""Options that several commands share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from talkover.errors import TalkoverError
from talkover.formats import FORMATS, chosen_formats

Flag = Annotated[bool, Parameter(negative=())]
Repeated = Annotated[Sequence[str], Parameter(show_default=False)]
Formats = Annotated[
    Sequence[str],
    Parameter(
        alias=["--output-format", "-f"],
        help=f"{', '.join(FORMATS)} or all. Repeat it, or use commas, for several.",
        show_default=False,
    ),
]
OutputDir = Annotated[Path | None, Parameter(alias="-o")]


def formats_for(given: Sequence[str], output_dir: Path | None) -> list[str]:
    """Standard output takes one file."""
    names = chosen_formats(given)
    if output_dir is None:
        if len(names) > 1:
            raise TalkoverError("several formats need --output-dir")
        if FORMATS[names[0]].per_speaker:
            raise TalkoverError(f"--format {names[0]} writes a file for each speaker, so it needs --output-dir")
        if names == ["html"] and sys.stdout.isatty():
            raise TalkoverError("--format html is a file to open in a browser; give --output-dir")
    return names
