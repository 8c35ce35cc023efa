"""Transcripts as files. A new format is one file here and one line in `FORMATS`."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from talkover.errors import TalkoverError
from talkover.files import read_text
from talkover.formats.names import in_file_names, printable
from talkover.transcript import Transcript

if TYPE_CHECKING:
    from talkover.formats.page.sound import Sound


@dataclass(frozen=True)
class Format:
    suffix: str
    writer: str  # a function in this package, from a transcript to text; imported only when it is used
    per_speaker: bool = False  # the format has no place for a speaker, so each gets a file


FORMATS = {
    "txt": Format(".txt", "text:to_text"),
    "json": Format(".json", "seglst:to_seglst"),
    "html": Format(".html", "page:to_page"),
    "srt": Format(".srt", "captions:to_srt"),
    "vtt": Format(".vtt", "captions:to_vtt"),
    "rttm": Format(".rttm", "nist:to_rttm"),
    "stm": Format(".stm", "nist:to_stm"),
    "ctm": Format(".ctm", "nist:to_ctm", per_speaker=True),
    "textgrid": Format(".TextGrid", "tiers:to_textgrid"),
    "eaf": Format(".eaf", "tiers:to_eaf"),
    "tsv": Format(".tsv", "table:to_tsv"),
    "whisperx": Format(".whisperx.json", "whisperx:to_whisperx"),
    "ass": Format(".ass", "captions:to_ass"),  # last, since it alone can refuse a transcript
}
OTHER_NAMES = {"text": "txt", "seglst": "json", "webvtt": "vtt", "praat": "textgrid", "elan": "eaf"}
READERS = {".stm": "nist:from_stm", ".rttm": "nist:from_rttm"}  # any other file is read as JSON


def chosen_formats(given: Iterable[str]) -> list[str]:
    """Names as people type them: in any case, joined by commas, or `all`."""
    names = [name.strip().lstrip(".").lower() for item in given for name in item.split(",")]
    names = [OTHER_NAMES.get(name, name) for name in names]
    for name in names:
        if name not in FORMATS and name != "all":
            raise TalkoverError(f"--format {name}: there is no such format; choose from {', '.join(FORMATS)} or all")
    return [name for name in FORMATS if name in names or "all" in names]


def render(transcript: Transcript, format: str = "txt", sound: Sound | None = None) -> str:
    """The transcript in one format. Only html uses the `sound`."""
    names = chosen_formats([format])
    if len(names) > 1:
        raise TalkoverError(f"render takes one format, not {format!r}")
    if FORMATS[names[0]].per_speaker and len(transcript.speakers) > 1:
        raise TalkoverError(f"{format} holds one speaker; use render_files, which gives a file for each")
    write = resolve_name(f"{__name__}.{FORMATS[names[0]].writer}")
    return write(printable(transcript), sound) if names == ["html"] else write(printable(transcript))


def render_files(transcript: Transcript, format: str, sound: Sound | None = None) -> dict[str, str]:
    """The text of each file that one of `FORMATS` needs, by what follows the stem in the file's name."""
    suffix = FORMATS[format].suffix
    if not FORMATS[format].per_speaker:
        return {suffix: render(transcript, format, sound)}
    return {
        f".{part}{suffix}": render(
            Transcript(transcript.session_id, tuple(one for one in transcript.segments if one.speaker == speaker)),
            format,
        )
        for speaker, part in in_file_names(transcript.speakers).items()
    }


def read_transcript(path: str | os.PathLike[str]) -> Transcript:
    """Read STM or RTTM, by the file's extension, or else JSON: SegLST, WhisperX's or OpenAI's."""
    path = Path(path)
    reader = READERS.get(path.suffix.lower(), "seglst:from_seglst")
    return resolve_name(f"{__name__}.{reader}")(read_text(path), path)
