"""Mel cepstra that can be turned back into spectra: c0 is kept, and no mean is taken off."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, rfft, rfftfreq
from scipy.ndimage import correlate1d

from talkover.audio import RATE
from talkover.audio.spans import Span
from talkover.audio.track import Track

WINDOW = 512  # 32 ms
FLOOR = 1e-6  # the unit of power, at the standard level; one unit is added to every band to hide fainter sound
SLOPE = np.array([-2, -1, 0, 1, 2]) / 10
PIECE_FRAMES = 2048


@dataclass(frozen=True)
class Cepstra:
    top_hertz: int
    hop: int
    bands: int
    order: int  # not counting c0
    differences: bool
    power: bool  # whether c0 is scored; composition needs it either way

    @property
    def size(self) -> int:
        return self.order + 1

    @property
    def scored(self) -> slice:
        return slice(0 if self.power else 1, None)

    @cached_property
    def cosines(self) -> np.ndarray:
        """(size, bands). The rows are orthonormal, so the transpose leads back to a smoothed log spectrum."""
        return dct(np.eye(self.bands, dtype=np.float32), norm="ortho", axis=0)[: self.size]

    @cached_property
    def filters(self) -> np.ndarray:
        """(bins, bands): triangles of unit area, with pre-emphasis."""
        hertz = rfftfreq(WINDOW, 1 / RATE)
        edges = np.geomspace(700 + 60, 700 + self.top_hertz, self.bands + 2) - 700
        triangles = np.stack([np.interp(hertz, edges[n : n + 3], [0, 1, 0]) for n in range(self.bands)], axis=1)
        emphasis = np.abs(1 - 0.97 * np.exp(-2j * np.pi * hertz / RATE)) ** 2
        return (triangles / triangles.sum(axis=0) * emphasis[:, None]).astype(np.float32)

    def spectra(self, track: Track, span: Span) -> Iterator[np.ndarray]:
        """Power spectra in pieces. Frame n is centred on the nth hop of the span."""
        taper = np.hamming(WINDOW).astype(np.float32)
        taper /= np.sqrt(FLOOR * (taper @ taper))
        for piece in span.pieces(PIECE_FRAMES * self.hop):
            start = piece.start - (WINDOW - self.hop) // 2
            end = start + (-(-piece.length // self.hop) - 1) * self.hop + WINDOW
            samples = np.pad(track.read(Span(max(start, 0), end)), (max(-start, 0), 0))
            frames = sliding_window_view(samples, WINDOW)[:: self.hop]
            yield np.abs(rfft((frames - frames.mean(axis=1, keepdims=True)) * taper)) ** 2

    def powers(self, track: Track, span: Span) -> np.ndarray:
        """(frames, bands)"""
        return np.concatenate([spectra @ self.filters for spectra in self.spectra(track, span)])

    def features(self, powers: np.ndarray) -> np.ndarray:
        return self.with_differences(np.log1p(powers) @ self.cosines.T)

    def with_differences(self, frames: np.ndarray) -> np.ndarray:
        return np.hstack([frames, correlate1d(frames, SLOPE, axis=0, mode="nearest")]) if self.differences else frames


WIDE = Cepstra(top_hertz=7600, hop=160, bands=32, order=19, differences=True, power=True)
# The bins up to 6 kHz of a 32 ms window are the same at 16 kHz as at the paper's 12 kHz.
PAPER = Cepstra(top_hertz=6000, hop=128, bands=24, order=16, differences=False, power=False)
