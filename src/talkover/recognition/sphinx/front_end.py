"""The features of pocketsphinx's en-us model, computed here so that a separator can step in at the mel spectrum."""

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from talkover.audio import RATE, Samples
from talkover.audio.features import FEATURE_HOP

WINDOW, FFT_SIZE = 410, 512
BANDS, LOW_HZ, HIGH_HZ = 25, 130, 6800
CEPSTRA, LIFTER = 13, 22
PRE_EMPHASIS = 0.97
FULL_SCALE = 32768
LOG_FLOOR = 1e-4
MOST_GAIN, NEIGHBOURS = 20, 4  # of noise removal


def _filters() -> NDArray[np.float64]:
    """(bins, bands): triangles of unit area, with their corners on bins."""
    step = RATE / FFT_SIZE
    corners = np.round((np.geomspace(LOW_HZ + 700, HIGH_HZ + 700, BANDS + 2) - 700) / step) * step
    hz = np.arange(FFT_SIZE // 2 + 1) * step
    return np.stack([np.interp(hz, own, [0, 2 / (own[2] - own[0]), 0]) for own in sliding_window_view(corners, 3)], 1)


class SphinxFrontEnd:
    name = "sphinx"
    filters = _filters()

    def log_mel(self, samples: Samples) -> Samples:
        """Before noise removal. Frame t is centred on sample t * FEATURE_HOP, where Sphinx's own starts there."""
        padded = np.pad(samples.astype(np.float64), (WINDOW // 2 + 1, WINDOW)) * FULL_SCALE
        frames = sliding_window_view(padded[1:] - PRE_EMPHASIS * padded[:-1], WINDOW)[::FEATURE_HOP]
        power = np.abs(fft.rfft(frames[: len(samples) // FEATURE_HOP] * np.hamming(WINDOW), FFT_SIZE)) ** 2
        return np.log(power @ self.filters + 1e-10).astype(np.float32)


def cepstra(log_mel: Samples) -> Samples:
    """What Sphinx's own front end hands its decoder: (frames, 13)."""
    powers = np.exp(log_mel, dtype=np.float64)
    near = np.abs(np.subtract.outer(np.arange(BANDS), np.arange(BANDS))) <= NEIGHBOURS
    cleaned = powers * (_noise_gains(powers) @ (near / near.sum(axis=0)))
    lifter = 1 + LIFTER / 2 * np.sin(np.arange(CEPSTRA) * np.pi / LIFTER)
    return (fft.dct(np.log(cleaned + LOG_FLOOR), norm="ortho")[:, :CEPSTRA] * lifter).astype(np.float32)


def streams(cepstra: Samples) -> Samples:
    """What the decoder scores: cepstra less their mean, and their first and second differences, as (3, frames, 13)."""
    sounding = cepstra[:, 0] >= 0
    padded = np.pad(cepstra - cepstra[sounding].mean(axis=0), ((3, 3), (0, 0)), "edge")
    slopes = padded[4:] - padded[:-4]
    return np.stack([padded[3:-3], slopes[1:-1], slopes[2:] - slopes[:-2]])


@njit(cache=True)
def _noise_gains(powers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Asymmetric noise suppression with temporal masking (Kim and Stern, 2012), with Sphinx's constants."""
    gains = np.empty_like(powers)
    for band in range(powers.shape[1] if len(powers) else 0):
        smooth, peak = powers[0, band], 0.0
        noise = floor = smooth / MOST_GAIN
        for t in range(len(powers)):
            smooth += 0.3 * (powers[t, band] - smooth)
            noise += (0.005 if smooth >= noise else 0.5) * (smooth - noise)
            signal = max(smooth - noise, 1.0)
            floor += (0.005 if signal >= floor else 0.5) * (signal - floor)
            peak *= 0.85
            unmasked = signal if signal >= 0.85 * peak else 0.2 * peak
            peak = max(peak, signal)
            gains[t, band] = min(max(max(unmasked, floor) / smooth, 1 / MOST_GAIN), MOST_GAIN)
    return gains
