"""Cache entries: named arrays in a private file, trusted only if their checksum holds."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from talkover.files import replacing

type Arrays = dict[str, np.ndarray]


def key_of(recipe: object) -> str:
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:24]


def read_entry(path: Path) -> Arrays | None:
    """None if the entry is missing or damaged."""
    with suppress(OSError, SafetensorError), safe_open(path, "np") as entry:
        arrays = {name: entry.get_tensor(name) for name in entry.keys()}  # noqa: SIM118
        if (entry.metadata() or {}).get("checksum") == _checksum(arrays):
            return arrays
    return None


def write_entry(path: Path, arrays: Arrays, **notes: str) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path, private=True) as file:
        file.write(save(arrays, {**notes, "checksum": _checksum(arrays)}))


def _checksum(arrays: Arrays) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()
