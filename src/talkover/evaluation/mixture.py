"""A mixture as data: who says which clip when, and how loudly. It renders its own audio and reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.write import write_flac
from talkover.errors import TalkoverError
from talkover.files import file_name_for, replacing, write_text
from talkover.formats.seglst import to_seglst
from talkover.transcript import Segment, Transcript
from talkover.voices.gather import Voices, gather_voices
from talkover.voices.voice import Clip

RMS = 0.04
PAUSE_SECONDS = 0.3
MAX_RATIO_DB, MAX_DELAY_SECONDS = 60, 3600


@dataclass(frozen=True)
class Turn:
    speaker: str
    clip: Clip
    start: float = 0.0
    gain_db: float = 0.0  # above an RMS of 0.04

    @property
    def end(self) -> float:
        return self.start + len(self.clip.samples) / RATE

    def samples(self) -> Samples:
        return self.clip.samples * np.float32(RMS * 10 ** (self.gain_db / 20) / (self.clip.samples.std() + 1e-12))


@dataclass(frozen=True)
class Mixture:
    turns: Sequence[Turn]

    def sources(self) -> dict[str, Samples]:
        """Each voice alone. They add up to the mixture, and all are turned down together if any would clip."""
        length = max(round(turn.start * RATE) + len(turn.clip.samples) for turn in self.turns)
        tracks = {turn.speaker: np.zeros(length, np.float32) for turn in self.turns}
        for turn in self.turns:
            tracks[turn.speaker][round(turn.start * RATE) :][: len(turn.clip.samples)] += turn.samples()
        peak = max(np.abs(track).max() for track in [*tracks.values(), np.sum(list(tracks.values()), axis=0)])
        return {speaker: track / max(1, peak / 0.99) for speaker, track in tracks.items()}

    def audio(self) -> Samples:
        return np.sum(list(self.sources().values()), axis=0)

    def reference(self) -> Transcript:
        turns = sorted(self.turns, key=lambda turn: turn.start)
        return Transcript("mix", tuple(Segment(t.speaker, t.start, t.end, t.clip.words or "") for t in turns))

    def paths(self, folder: str | Path) -> list[Path]:
        names = dict.fromkeys(file_name_for(turn.speaker) for turn in self.turns)
        tracks = [Path(folder, "tracks", f"{name}.flac") for name in names]
        return [Path(folder, "mix.flac"), *tracks, Path(folder, "reference.json")]

    def save(self, folder: str | Path) -> list[Path]:
        """Write mix.flac, tracks/SPEAKER.flac and reference.json."""
        *audio_paths, reference_path = self.paths(folder)
        for path, samples in zip(audio_paths, [self.audio(), *self.sources().values()], strict=True):
            with replacing(path) as file:
                write_flac(file, [samples])
        write_text(reference_path, to_seglst(self.reference()))
        return self.paths(folder)


def mix(voices: Voices, ratio_db: float = 0.0, delay: float = 0.0) -> Mixture:
    """Overlap voices. The first has `ratio_db` more power than each other, and each starts `delay` s after the last.

    Voices of several clips speak their first clips together, then their second, for as long as all have one.
    """
    if not abs(ratio_db) <= MAX_RATIO_DB or not 0 <= delay <= MAX_DELAY_SECONDS:
        raise TalkoverError(
            f"the ratio must be within ±{MAX_RATIO_DB} dB, and the delay from 0 to {MAX_DELAY_SECONDS} s"
        )
    clips = {voice.name: voice.clips for voice in gather_voices(voices)}
    if len(clips) < 2:
        raise TalkoverError("a mixture needs two voices or more")
    return in_rounds(clips, ratio_db, delay)


def in_rounds(clips: Mapping[str, Sequence[Clip]], ratio_db: float = 0.0, delay: float = 0.0) -> Mixture:
    turns: list[Turn] = []
    for together in zip(*clips.values(), strict=False):
        clock = max((turn.end + PAUSE_SECONDS for turn in turns), default=0.0)
        for n, (speaker, clip) in enumerate(zip(clips, together, strict=True)):
            turns.append(Turn(speaker, clip, clock + n * delay, -ratio_db / 2 if n else ratio_db / 2))
    return Mixture(turns)
