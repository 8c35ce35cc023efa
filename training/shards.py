"""Move a pool between machines as Opus shards: python -m training.shards pack POOL FOLDER, then unpack FOLDER POOL."""

import io
import json
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

import av
import cyclopts
import numpy as np
from numpy.typing import NDArray

from talkover.audio import RATE, Samples
from talkover.audio.decode import decode_file
from talkover.audio.read import as_mono
from training.pool import SCALE, Speaker, read_pool, write_pool

FULL_SCALE = 32768

app = cyclopts.App()


def encoded(audio: NDArray[np.int16], bit_rate: int) -> bytes:
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=RATE, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(np.array(audio)[None], "s16", "mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


@app.command
def pack(pool: Path, folder: Path, bit_rate: int = 24_000, most_bytes: int = 39_000_000) -> None:
    """Each shard is a zip of whole speakers, so any few shards make a pool."""
    folder.mkdir(parents=True, exist_ok=True)
    shard, size = 0, 0
    for number, (speaker, audio) in enumerate(read_pool(pool).items()):
        data = encoded(audio, bit_rate)
        cost = len(data) + 600  # with its description and the zip's own headers
        shard, size = (shard + 1, 0) if size and size + cost > most_bytes else (shard, size)
        with zipfile.ZipFile(folder / f"shard-{shard:03}.zip", "a" if size else "w") as archive:
            archive.writestr(f"{number}.opus", data)
            archive.writestr(f"{number}.json", json.dumps(asdict(speaker)))
        size += cost


@app.command
def unpack(folder: Path, pool: Path) -> None:
    write_pool(pool, _speakers(folder))


def _speakers(folder: Path) -> Iterator[tuple[Speaker, Samples]]:
    for path in sorted(folder.glob("shard-*.zip")):
        with zipfile.ZipFile(path) as archive:
            for name in (name for name in archive.namelist() if name.endswith(".opus")):
                speaker = Speaker(**json.loads(archive.read(name.replace(".opus", ".json"))))
                samples = as_mono(decode_file(io.BytesIO(archive.read(name)), name))[: speaker.length]
                yield replace(speaker, length=len(samples)), samples * np.float32(FULL_SCALE / SCALE)


if __name__ == "__main__":
    app()
