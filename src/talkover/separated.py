"""A recording taken apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from talkover.audio import RATE, Samples
from talkover.audio.recording import Recording
from talkover.audio.write import write_flac
from talkover.diarization.turns import Turns
from talkover.errors import TalkoverError
from talkover.files import file_name_for, replacing
from talkover.streams import Stream


@dataclass(frozen=True)
class Separation:
    recording: Recording
    streams: Sequence[Stream]

    @property
    def speakers(self) -> list[str]:
        return [stream.voice.name for stream in self.streams]

    @cached_property
    def turns(self) -> Turns:
        return Turns(tuple(stream.spans for stream in self.streams))

    def audio(self, speaker: str) -> Samples:
        """One voice at 16 kHz, at the recording's own level and lined up with it."""
        stream = self._stream(speaker)
        return stream.track.read() / stream.gain

    def times(self, speaker: str) -> list[tuple[float, float]]:
        """When the voice speaks, in seconds."""
        return [(span.start / RATE, span.end / RATE) for span in self._stream(speaker).spans]

    def paths(self, folder: str | Path, stem: str | None = None) -> list[Path]:
        paths = [Path(folder, f"{stem or self.recording.name}.{file_name_for(name)}.flac") for name in self.speakers]
        if len({path.name.casefold() for path in paths}) < len(paths):
            raise TalkoverError(
                "two voices' names differ only in case, so on many disks one file would replace the other"
            )
        return paths

    def save(self, folder: str | Path, stem: str | None = None) -> list[Path]:
        """Write each voice to FOLDER/STEM.SPEAKER.flac. The stem is the recording's, unless given."""
        paths = self.paths(folder, stem)
        for path, stream in zip(paths, self.streams, strict=True):
            with replacing(path) as file:
                write_flac(file, stream.at_source_level())
        return paths

    def _stream(self, speaker: str) -> Stream:
        if speaker not in self.speakers:
            raise TalkoverError(f"no voice here is named {speaker!r}; there are {', '.join(self.speakers) or 'none'}")
        return self.streams[self.speakers.index(speaker)]
