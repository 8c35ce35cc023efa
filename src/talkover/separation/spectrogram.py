"""Short-time spectra for the methods that need no network, shaped (frames, bins), and bands that pool their bins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from talkover.audio import RATE, Samples

OVERLAP = 4  # windows over each sample


def _taper(window: int) -> Samples:
    """Hann's, scaled so that white noise has its own power in every bin."""
    taper = np.hanning(window + 1)[:-1]
    return (taper / np.linalg.norm(taper)).astype(np.float32)


def stft(samples: Samples, window: int, hop: int | None = None) -> NDArray[np.complex64]:
    """Frame t is centred on sample t * `hop`, which is a quarter of the window unless given."""
    padded = np.pad(samples, (window // 2, window - 1))
    return fft.rfft(sliding_window_view(padded, window)[:: hop or window // OVERLAP] * _taper(window))


def istft(spectrum: NDArray[np.complex64], length: int, hop: int | None = None) -> Samples:
    window = 2 * (spectrum.shape[1] - 1)
    taper = _taper(window)
    places = (np.arange(len(spectrum))[:, None] * (hop or window // OVERLAP) + np.arange(window)).ravel()
    sums, weights = (
        np.bincount(places, frames.ravel())[window // 2 :][:length]
        for frames in (fft.irfft(spectrum) * taper, np.tile(taper**2, len(spectrum)))
    )
    return (sums / weights).astype(np.float32)


def power_of(spectrum: NDArray[np.complex64]) -> Samples:
    return spectrum.real**2 + spectrum.imag**2


@dataclass(frozen=True)
class Bands:
    """Triangles that are even on the mel scale, but never less than a bin apart. With enough, each bin is a band."""

    count: int
    window: int

    @cached_property
    def _triangles(self) -> Samples:
        bins, corner = self.window // 2 + 1, 700 * self.window / RATE
        centres = [0.0]
        for left in range(min(self.count, bins) - 1, 0, -1):
            ratio = ((bins - 1 + corner) / (centres[-1] + corner)) ** (1 / left)
            centres.append(centres[-1] + max((centres[-1] + corner) * (ratio - 1), 1))
        return np.array([np.interp(np.arange(bins), centres, row) for row in np.eye(len(centres))], np.float32)

    @property
    def widths(self) -> Samples:
        return self._triangles.sum(axis=1)

    def pooled(self, bins: Samples) -> Samples:
        """Each band's mean."""
        return bins @ self._triangles.T / self.widths

    def spread(self, bands: Samples) -> Samples:
        """Back to bins, by interpolation."""
        return bands @ self._triangles
