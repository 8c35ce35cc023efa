"""The Gaussians of the bundled model. Each phone has 128 for each stream, which its senones weight differently."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import get_model_path

from talkover.audio import Samples

VARIANCE_FLOOR = 1e-4
WEIGHT_UNIT = 1024 * np.log(1.0001)  # of the stored weights, which are negative logarithms


@dataclass(frozen=True)
class AcousticModel:
    phones: list[str]
    means: Samples  # (phones, streams, Gaussians, cepstra)
    variances: Samples
    weights: NDArray[np.uint8]  # (streams, Gaussians, senones)


@cache
def acoustic_model() -> AcousticModel:
    folder = Path(get_model_path("en-us/en-us"))
    means, variances = _gaussians(folder / "means"), _gaussians(folder / "variances")
    phones, senones = _definition(folder / "mdef")
    shape = (*means.shape[1:3], senones)
    weights = np.frombuffer((folder / "sendump").read_bytes()[-np.prod(shape) :], np.uint8).reshape(shape)
    return AcousticModel(phones, means, np.maximum(variances, VARIANCE_FLOOR), weights)


def _gaussians(path: Path) -> Samples:
    """After a text header come a byte-order mark, three sizes, each stream's length, the total and the numbers."""
    body = path.read_bytes().partition(b"endhdr\n")[2]
    _, phones, streams, gaussians = np.frombuffer(body, "<i4", 4)
    total = np.frombuffer(body, "<i4", 5 + streams)[-1]
    return np.frombuffer(body, "<f4", total, 4 * (5 + streams)).reshape(phones, streams, gaussians, -1)


def _definition(path: Path) -> tuple[list[str], int]:
    """The phones and the number of senones. Ten counts and then the names follow a description of the format."""
    data = path.read_bytes()
    start = 12 + int.from_bytes(data[8:12], "little")
    counts = np.frombuffer(data, "<i4", 10, start)
    return [name.decode() for name in data[start + 40 :].split(b"\0", counts[0])[:-1]], int(counts[4])
