"""Read a voice from files and folders, with the words from any `*.trans.txt` beside them."""

import os
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.decode import decode_blocks
from talkover.audio.read import AUDIO_SUFFIXES, as_mono, audio_files
from talkover.audio.write import quantised
from talkover.errors import TalkoverError, TalkoverWarning
from talkover.files import read_text
from talkover.voices.voice import Clip, Voice, checked_name

type Location = str | os.PathLike[str]

MAX_MINUTES = 120
LEAST_SPEECH_SECONDS = 0.3


def read_voice(name: str, locations: Iterable[Location]) -> Voice:
    name = checked_name(name)
    clips: dict[str, Clip] = {}
    for location in locations:
        if not os.fspath(location):
            raise TalkoverError(f"the voice {name!r} has an empty path")
        room = MAX_MINUTES * 60 * RATE - sum(len(clip.samples) for clip in clips.values())
        sample = Voice(name, tuple(read_clips(Path(location).expanduser(), room)))
        if len(sample.speech(LEAST_SPEECH_SECONDS)) < round(LEAST_SPEECH_SECONDS * RATE):
            raise TalkoverError(f"{location}: no speech in this sample of {name!r}")
        clips |= {clip.digest: clip for clip in sample.clips}
    if not clips:
        raise TalkoverError(f"the voice {name!r} needs a file or folder of its speech")
    return Voice(name, tuple(clips.values()))


def read_clips(location: Path, room: int = MAX_MINUTES * 60 * RATE) -> Iterator[Clip]:
    """The clips in a file or folder, which may hold `room` samples in all."""
    words_in = cache(_read_listings)
    for path in audio_files(location):
        blocks = []
        for block in decode_blocks(path):
            blocks.append(block)
            if (room := room - block.shape[1]) < 0:
                raise TalkoverError(f"{location}: past the limit of {MAX_MINUTES} minutes for one voice")
        words = words_in(path.parent)
        yield as_clip(as_mono(blocks), words.get(_key(path.stem)) or words.get(_key(path.name)))


def as_clip(samples: Samples, words: str | None = None) -> Clip:
    """In the form that the store keeps exactly, so that a voice is the same before and after enrolment."""
    return Clip(quantised(samples / max(1, np.abs(samples).max())), words)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _read_listings(folder: Path) -> dict[str, str]:
    """Each line is a clip's name, with or without its extension, then its words."""
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    names = {" ".join(_key(name).split()): _key(name) for path in files for name in (path.stem, path.name)}
    most_parts = max((name.count(" ") + 1 for name in names), default=1)
    words: dict[str, str] = {}
    strays: list[str] = []
    for listing in (path for path in files if path.name.lower().endswith(".trans.txt")):
        for number, line in enumerate(read_text(listing).splitlines(), 1):
            if not (parts := line.split()):
                continue
            for count in range(min(len(parts), most_parts), 0, -1):  # a name may hold spaces
                if name := names.get(_key(" ".join(parts[:count]))):
                    text = " ".join(parts[count:])
                    if words.setdefault(name, text) != text:
                        raise TalkoverError(f"{listing}, line {number}: {name} already has other words")
                    break
            else:
                strays.append(f"{listing}, line {number}")
    clips = (path for path in files if path.suffix.lower() in AUDIO_SUFFIXES)
    wordless = [path.name for path in clips if words.keys().isdisjoint((_key(path.stem), _key(path.name)))]
    if strays and wordless:  # either alone is usual: a deleted clip, or one that was never written down
        warnings.warn(f"{strays[0]} names no clip, and {wordless[0]} has no words", TalkoverWarning, 1)
    return words
