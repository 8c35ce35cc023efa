"""Audio of any length, kept in a temporary file so that memory stays bounded."""

import tempfile
import threading
import weakref
from collections.abc import Iterator

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.spans import Span

BLOCK = 32 * RATE
SAMPLE_BYTES = 4


class Track:
    """One channel. What was never written is silence. The file has no name, so a kill leaves nothing behind."""

    def __init__(self, length: int = 0) -> None:
        self.length = length
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    @classmethod
    def of(cls, samples: Samples) -> Track:
        track = cls()
        track.write(0, samples)
        return track

    def write(self, start: int, samples: Samples) -> None:
        with self._lock:
            self._file.seek(start * SAMPLE_BYTES)
            self._file.write(np.ascontiguousarray(samples, np.float32).data)
            self.length = max(self.length, start + len(samples))

    def read(self, span: Span | None = None) -> Samples:
        """A stretch, or the whole track."""
        span = span or Span(0, self.length)
        samples = np.zeros(span.length, np.float32)
        with self._lock:
            self._file.seek(span.start * SAMPLE_BYTES)
            self._file.readinto(samples.data)
        return samples

    def spans(self) -> list[Span]:
        """The whole track in pieces that are small enough to hold."""
        return list(Span(0, self.length).pieces(BLOCK))

    def blocks(self) -> Iterator[Samples]:
        return map(self.read, self.spans())
