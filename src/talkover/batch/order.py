"""What is wanted of every recording in a batch, and how one recording is turned into it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from talkover.audio.recording import Recording
from talkover.audio.write import write_flac
from talkover.batch.sources import digest_of
from talkover.files import voices_folder
from talkover.formats import FORMATS, render_files
from talkover.formats.names import in_file_names
from talkover.formats.page.sound import Sound
from talkover.pipeline import separate, transcribe_with_voices
from talkover.progress import Progress, tracked
from talkover.recognition.whisper_files import hub_name
from talkover.resume import forget_steps, resuming
from talkover.separated import Separation
from talkover.settings import MAX_VOICES, Settings
from talkover.transcript import Transcript
from talkover.voices.store import list_voices
from talkover.voices.voice import Voice

VOICES = "flac"  # the one "format" of talkover separate


class Piece(NamedTuple):
    format: str
    suffix: str  # what follows the stem in the file's name
    write: Callable[[BinaryIO], object]

    @classmethod
    def of(cls, format: str, suffix: str, content: bytes) -> Piece:
        return cls(format, suffix, lambda file: file.write(content))


@dataclass(frozen=True)
class Order:
    formats: Sequence[str]  # names in FORMATS, or only VOICES
    settings: Settings
    voices: Sequence[Voice] = ()
    samples: Sequence[Path] = ()  # the files that the voices were read from

    @cached_property
    def key(self) -> str:
        """Differs whenever the same recording could come out differently."""
        settings = asdict(replace(self.settings, model=hub_name(self.settings.model), device="auto"))
        settings |= {name: digest_of(path) for name, path in self.setting_files.items()}
        model = Path(self.settings.model).expanduser()
        model_files = sorted(model.iterdir()) if (model / "config.json").is_file() else []
        recipe = [
            version("talkover"),
            [digest_of(path) for path in sorted(Path(str(files("talkover"))).glob("weights/*.safetensors"))],
            settings,
            [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in model_files],
            sorted((voice.name, voice.digest) for voice in self.voices),
            [digest_of(path) for path in self.stored_files],
        ]
        return hashlib.sha256(ascii(recipe).encode()).hexdigest()

    @property
    def setting_files(self) -> dict[str, Path]:
        return {name: value for name, value in asdict(self.settings).items() if isinstance(value, Path)}

    @property
    def stored_files(self) -> list[Path]:
        return sorted(voices_folder().glob("[!.]*.zip")) if self.settings.stored_voices else []

    @cached_property
    def suffixes(self) -> list[str]:
        """All that a recording's files could end in, whoever turns out to speak."""
        names = [voice.name for voice in self.voices] + [f"Speaker {n}" for n in range(1, MAX_VOICES + 1)]
        parts = in_file_names(dict.fromkeys(names + [voice.name for voice in list_voices() if self.stored_files]))
        return [
            f"{part}{FORMATS[name].suffix if name in FORMATS else f'.{name}'}"
            for name in self.formats
            for part in ([f".{one}" for one in parts.values()] if name == VOICES or FORMATS[name].per_speaker else [""])
        ]

    def fulfil(
        self, audio: Path | BytesIO, session_id: str, formats: Sequence[str], progress: Progress
    ) -> Iterator[Piece]:
        """The work starts when the first piece is asked for, and goes on from where an interrupted run stopped."""
        digest = digest_of(audio) if isinstance(audio, Path) else hashlib.sha256(audio.getvalue()).hexdigest()
        with resuming(run := (self.key, digest)):
            if VOICES in formats:
                pieces = _voice_files(separate(audio, self.voices, progress=progress, **asdict(self.settings)))
            else:
                transcript, recording, separated = transcribe_with_voices(audio, self.voices, self.settings, progress)
                named = replace(transcript, session_id=session_id)
                pieces = _transcript_files(named, sound_of(recording, separated), formats, progress)
        yield from pieces
        forget_steps(run)


def _voice_files(separation: Separation) -> Iterator[Piece]:
    for stream, part in zip(separation.streams, in_file_names(separation.speakers).values(), strict=True):
        yield Piece(VOICES, f".{part}.{VOICES}", partial(write_flac, blocks=stream.at_source_level()))


def _transcript_files(
    transcript: Transcript, sound: Sound, formats: Sequence[str], progress: Progress
) -> Iterator[Piece]:
    for name in tracked(formats, "Writing", progress):
        for suffix, text in render_files(transcript, name, sound).items():
            yield Piece.of(name, suffix, text.encode())


def sound_of(recording: Recording, separation: Separation | None) -> Sound:
    streams = separation.streams if separation and len(separation.streams) > 1 else []
    return Sound(recording.mono, {stream.voice.name: stream.track for stream in streams})
