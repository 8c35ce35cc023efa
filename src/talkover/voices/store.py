"""Voices kept for later. Each is one zip file, so that a change is one atomic rename."""

import hashlib
import io
import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from talkover.audio import RATE
from talkover.audio.decode import decode_file
from talkover.audio.read import as_mono
from talkover.audio.write import write_flac
from talkover.errors import TalkoverError, TalkoverWarning
from talkover.files import replacing, voices_folder
from talkover.voices.fitted import forget_models
from talkover.voices.samples import MAX_MINUTES, Location, read_voice
from talkover.voices.voice import Clip, Voice, checked_name, refuse_shared_samples

FORMAT = 1


@dataclass(frozen=True)
class StoredVoice:
    name: str
    seconds: float
    clips: int
    clips_with_words: int


def enroll(name: str, *samples: Location, replace: bool = False) -> StoredVoice:
    """Keep a voice from files or folders of its speech. A known name gains the new clips, unless `replace` is set."""
    return keep(read_voice(name, samples), replace)


def keep(voice: Voice, replace: bool = False) -> StoredVoice:
    path = _path_of(voice.name)
    with _locked():
        clips = {} if replace or not path.exists() else {clip.digest: clip for clip in load_voice(voice.name).clips}
        for clip in voice.clips:
            if clip.words or clip.digest not in clips:
                clips[clip.digest] = clip
        voice = Voice(voice.name, tuple(clips.values()))
        if voice.seconds > MAX_MINUTES * 60:
            raise TalkoverError(f"{voice.name!r} would be past the limit of {MAX_MINUTES} minutes for one voice")
        stored = {manifest["name"]: {clip["digest"] for clip in manifest["clips"]} for manifest in _manifests()}
        refuse_shared_samples(stored | {voice.name: set(clips)})
        manifest = _write(path, voice)
        forget_models(stored.get(voice.name, set()) - set(clips))
    return _summary(manifest)


def list_voices() -> list[StoredVoice]:
    return sorted(map(_summary, _manifests()), key=lambda voice: voice.name.casefold())


def load_voice(name: str) -> Voice:
    with _opened(_existing(name)) as (archive, manifest):
        clips = [
            Clip(as_mono(decode_file(io.BytesIO(archive.read(clip["file"])), clip["file"])), clip["words"])
            for clip in manifest["clips"]
        ]
        return Voice(manifest["name"], tuple(clips))


def stored_voices(leaving_out: set[str]) -> Iterator[Voice]:
    """One at a time. A damaged one is warned of and skipped."""
    for name in (voice.name for voice in list_voices() if voice.name not in leaving_out):
        try:
            yield load_voice(name)
        except TalkoverError as error:
            warnings.warn(str(error), TalkoverWarning, 1)


def remove_voice(name: str) -> None:
    """Delete a voice, and every model that was fitted to it."""
    path = _existing(name)
    with _locked():
        try:
            with _opened(path) as (_, manifest):
                forget_models({clip["digest"] for clip in manifest["clips"]})
        except TalkoverError:
            forget_models(None)  # a damaged file cannot say which models are its own
        path.unlink(missing_ok=True)


def _path_of(name: str) -> Path:
    """The hash keeps apart names that differ only in case or punctuation, on every file system."""
    name = checked_name(name)
    readable = "".join(char for char in name if char.isascii() and char.isalnum())[:32]
    return voices_folder() / f"{readable or 'voice'}-{hashlib.sha256(name.encode()).hexdigest()[:12]}.zip"


def _existing(name: str) -> Path:
    if not (path := _path_of(name)).exists():
        known = ", ".join(voice.name for voice in list_voices()) or "none"
        raise TalkoverError(f"no stored voice is named {name!r} (stored: {known}); enroll it, or give NAME=PATH")
    return path


@contextmanager
def _locked() -> Iterator[None]:
    voices_folder().mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(voices_folder() / ".lock"):
        for draft in voices_folder().glob(".*.part"):  # left by a kill, and holding someone's voice
            draft.unlink()
        yield


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("voice.json"))
            if manifest["format"] > FORMAT:
                raise TalkoverError(f"{path} was stored by a newer talkover; upgrade to open it")
            yield archive, manifest
    except (zipfile.BadZipFile, KeyError, ValueError, OSError) as error:
        raise TalkoverError(
            f"{path}: this stored voice cannot be read; restore it, or enroll with --replace"
        ) from error


def _manifests() -> Iterator[dict[str, Any]]:
    for path in sorted(voices_folder().glob("[!.]*.zip")):
        try:
            with _opened(path) as (_, manifest):
                yield manifest
        except TalkoverError as error:
            warnings.warn(str(error), TalkoverWarning, 1)


def _write(path: Path, voice: Voice) -> dict[str, Any]:
    entries = []
    with replacing(path, private=True) as file, zipfile.ZipFile(file, "w") as archive:
        for number, clip in enumerate(voice.clips):
            name, flac = f"clips/{number:05}.flac", io.BytesIO()
            write_flac(flac, clip.blocks())
            archive.writestr(name, flac.getvalue())
            entries.append(
                {"file": name, "seconds": len(clip.samples) / RATE, "words": clip.words, "digest": clip.digest}
            )
        manifest = {"format": FORMAT, "name": voice.name, "clips": entries}
        archive.writestr("voice.json", json.dumps(manifest, ensure_ascii=False, indent=1))
    return manifest


def _summary(manifest: dict[str, Any]) -> StoredVoice:
    clips = manifest["clips"]
    worded = sum(bool(clip["words"]) for clip in clips)
    return StoredVoice(manifest["name"], sum(clip["seconds"] for clip in clips), len(clips), worded)
