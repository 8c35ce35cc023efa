"""Turn the ways of naming voices into voices."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from talkover.audio.read import audio_files
from talkover.errors import TalkoverError
from talkover.settings import MAX_VOICES
from talkover.voices.samples import Location, read_voice
from talkover.voices.store import list_voices, load_voice
from talkover.voices.voice import Voice, checked_name, refuse_shared_samples

# Stored names, "NAME=PATH" texts and Voice objects, or a mapping from names to their files and folders.
type Voices = str | Iterable[str | Voice] | Mapping[str, Location | Iterable[Location]]


def gather_voices(given: Voices) -> list[Voice]:
    """Read and check the voices. A name that is given several paths has them all as its samples."""
    sources = _sources(given)
    if len(sources) > MAX_VOICES:
        raise TalkoverError(f"{len(sources)} voices is past the limit of {MAX_VOICES}")
    voices = [_voice(name, own) for name, own in sources.items()]
    refuse_shared_samples({voice.name: {clip.digest for clip in voice.clips} for voice in voices})
    return voices


def sample_files(given: Voices) -> list[Path]:
    """The audio files that `given` names, itself or by their folders."""
    locations = (source for own in _sources(given).values() for source in own if isinstance(source, str | os.PathLike))
    return [path for location in locations for path in audio_files(Path(location).expanduser())]


def _sources(given: Voices) -> dict[str, list[Location | Voice | None]]:
    """What each name was given; None stands for the stored voice."""
    sources: dict[str, list[Location | Voice | None]] = defaultdict(list)
    if isinstance(given, Mapping):
        for name, paths in given.items():
            sources[checked_name(name)] += [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        return sources
    for item in [given] if isinstance(given, str) else given:
        if isinstance(item, Voice):
            sources[item.name].append(item)
        elif "=" not in item or item in (voice.name for voice in list_voices()):
            sources[checked_name(item)].append(None)
        else:
            name, path = item.split("=", 1)
            sources[checked_name(name)].append(path)
    return sources


def _voice(name: str, sources: list[Location | Voice | None]) -> Voice:
    parts = [source or load_voice(name) for source in sources if source is None or isinstance(source, Voice)]
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    if paths or not parts:
        parts.append(read_voice(name, paths))
    if len(parts) == 1:
        return parts[0]
    return Voice(name, tuple({clip.digest: clip for part in parts for clip in part.clips}.values()))
