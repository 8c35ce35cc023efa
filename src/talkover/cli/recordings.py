"""talkover transcribe and talkover separate."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, BinaryIO

from cyclopts import Parameter

import talkover
from talkover.cli.console import progress_bar
from talkover.errors import TalkoverError
from talkover.files import refuse_to_overwrite, write_text
from talkover.formats import WRITERS
from talkover.settings import Settings

Recordings = Annotated[Path, Parameter(name="RECORDING", allow_leading_hyphen=False)]
Chosen = Annotated[Settings, Parameter(name="*")]
Flag = Annotated[bool, Parameter(negative=())]
DEFAULTS = Settings()


def transcribe(
    *recordings: Recordings,
    voice: Sequence[str] = (),
    format: Sequence[str] = ("txt",),
    output_dir: Path | None = None,
    settings: Chosen = DEFAULTS,
    quiet: Flag = False,
) -> None:
    """Write down what each person said.

    Parameters
    ----------
    recordings
        Audio or video files; - is standard input.
    voice
        A person who is expected: NAME for a stored voice, or NAME=FILE_OR_FOLDER for a sample. Repeat for each.
    format
        txt or json. Repeat for several.
    output_dir
        Write DIR/STEM.FORMAT in place of standard output.
    quiet
        Show no progress.
    """
    from talkover.voices.gather import gather_voices

    if not recordings:
        raise TalkoverError("name a recording to transcribe")
    voices = gather_voices(voice)
    for path in recordings:
        with progress_bar(quiet) as progress:
            transcript = talkover.transcribe(_source(path), voices, progress=progress, **asdict(settings))
        for name in format:
            if output_dir:
                write_text(output_dir / f"{transcript.session_id}.{name}", WRITERS[name](transcript))
            else:
                sys.stdout.write(WRITERS[name](transcript))


def separate(
    *recordings: Recordings,
    voice: Sequence[str] = (),
    output_dir: Path = Path(),
    settings: Chosen = DEFAULTS,
    quiet: Flag = False,
) -> None:
    """Write one audio file for each voice, lined up with the recording.

    Parameters
    ----------
    recordings
        Audio or video files; - is standard input.
    voice
        A person who is expected: NAME for a stored voice, or NAME=FILE_OR_FOLDER for a sample. Repeat for each.
    output_dir
        Where DIR/STEM.SPEAKER.flac goes.
    quiet
        Show no progress.
    """
    from talkover.voices.gather import gather_voices, sample_files

    if not recordings:
        raise TalkoverError("name a recording to separate")
    voices = gather_voices(voice)
    for path in recordings:
        with progress_bar(quiet) as progress:
            separation = talkover.separate(_source(path), voices, progress=progress, **asdict(settings))
        refuse_to_overwrite(separation.paths(output_dir), [*recordings, *sample_files(voice)])
        print(*separation.save(output_dir), sep="\n")


def _source(path: Path) -> Path | BinaryIO:
    return sys.stdin.buffer if str(path) == "-" else path
