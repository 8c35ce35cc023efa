"""All training audio in one memory-mapped file, each speaker's clips end to end at one level."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from talkover.audio import RATE, Samples

SCALE = 1500  # a clip of unit RMS keeps its peaks within int16
HELD_OUT_SHARE = 16
BACKGROUNDS = ("noise", "music")


@dataclass(frozen=True)
class Speaker:
    corpus: str
    name: str
    length: int
    pitch_hz: float

    @property
    def seconds(self) -> float:
        return self.length / RATE

    @property
    def is_person(self) -> bool:
        return self.corpus not in BACKGROUNDS

    @property
    def held_out(self) -> bool:
        """Decided by name, so that a pool rebuilt with more data holds the same speakers out."""
        return self.is_person and zlib.crc32(self.name.encode()) % HELD_OUT_SHARE == 0


def write_pool(folder: Path, speakers: Iterable[tuple[Speaker, Samples]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    index = []
    with (folder / "audio.i16").open("wb") as file:
        for speaker, samples in speakers:
            file.write(np.clip(samples * SCALE, -32767, 32767).astype("<i2").tobytes())
            index.append(asdict(speaker))
    (folder / "speakers.json").write_text(json.dumps(index), encoding="utf-8")


def read_pool(folder: Path) -> dict[Speaker, NDArray[np.int16]]:
    speakers = [Speaker(**row) for row in json.loads((folder / "speakers.json").read_text(encoding="utf-8"))]
    audio = np.asarray(np.memmap(folder / "audio.i16", "<i2", "r"))
    return dict(zip(speakers, np.split(audio, np.cumsum([s.length for s in speakers])[:-1]), strict=True))
