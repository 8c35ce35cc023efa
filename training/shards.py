"""Move a pool between machines as Opus shards: python -m training.shards pack POOL FOLDER, then unpack FOLDER POOL."""

import io
import json
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from multiprocessing import Pool as Workers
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
BIT_RATES, USUAL_BIT_RATE = {"librispeech": 48_000, "speechocean": 20_000}, 32_000  # clean speech has more to lose

app = cyclopts.App()


def encoded(job: tuple[Speaker, NDArray[np.int16]]) -> bytes:
    speaker, audio = job
    buffer, bit_rate = io.BytesIO(), BIT_RATES.get(speaker.corpus, USUAL_BIT_RATE)
    with av.open(buffer, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=RATE, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(np.array(audio)[None], "s16", "mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


def decoded(job: tuple[Speaker, bytes]) -> tuple[Speaker, Samples]:
    speaker, data = job
    samples = as_mono(decode_file(io.BytesIO(data), speaker.name))[: speaker.length]
    return replace(speaker, length=len(samples)), samples * np.float32(FULL_SCALE / SCALE)


@app.command
def pack(pool: Path, folder: Path, most_bytes: int = 39_000_000) -> None:
    """Each shard is a zip of whole speakers, so any few shards make a pool."""
    folder.mkdir(parents=True, exist_ok=True)
    speech, shard, size = read_pool(pool), 0, 0
    with Workers() as workers:
        for number, (speaker, data) in enumerate(zip(speech, workers.imap(encoded, speech.items()), strict=True)):
            cost = len(data) + 600  # with its description and the zip's own headers
            shard, size = (shard + 1, 0) if size and size + cost > most_bytes else (shard, size)
            with zipfile.ZipFile(folder / f"shard-{shard:03}.zip", "a" if size else "w") as archive:
                archive.writestr(f"{number}.opus", data)
                archive.writestr(f"{number}.json", json.dumps(asdict(speaker)))
            size += cost


@app.command
def unpack(folder: Path, pool: Path) -> None:
    with Workers() as workers:
        write_pool(pool, workers.imap(decoded, _packed(folder)))


def _packed(folder: Path) -> Iterator[tuple[Speaker, bytes]]:
    for path in sorted(folder.glob("shard-*.zip")):
        with zipfile.ZipFile(path) as archive:
            for name in (name for name in archive.namelist() if name.endswith(".opus")):
                yield Speaker(**json.loads(archive.read(name.replace(".opus", ".json")))), archive.read(name)


if __name__ == "__main__":
    app()
