"""Take out mains hum and other steady tones. They pass for a second voice, and make all voices seem alike."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter

from talkover.audio import RATE, Samples
from talkover.audio.level import LOUD_RMS, frame_powers, gain_for

type Spectrum = NDArray[np.complex64]

WINDOW, HOP = 8192, 2048  # 2 Hz a bin: the mains stay within one, and no voice does
SHORTEST = 4 * RATE
STEADY = 0.2  # a tone is there in all but this share of the time
NEIGHBOURS, AROUND, TONE_BINS = 21, 7, 5  # bins
SURELY_TONE, MAYBE_TONE = 4, 2.5  # times the magnitude of the neighbours
FAINTEST_DB = -25  # of all tones together, against the loud frames; fainter hum does no harm
FOLLOWED = 3  # frames each way


def without_hum(samples: Samples) -> Samples:
    """What has no hum stays as it is."""
    if len(samples) < SHORTEST:
        return samples
    centred, taper = torch.from_numpy(samples - samples.mean()), torch.hann_window(WINDOW)
    spectrum = torch.stft(centred, WINDOW, HOP, window=taper, pad_mode="constant", return_complex=True).numpy()
    steady = np.quantile(np.abs(spectrum), STEADY, axis=1)
    floor = median_filter(steady, NEIGHBOURS)
    rms = np.sqrt(2 * np.square(steady[steady > SURELY_TONE * floor]).sum() / (WINDOW * float(taper @ taper)))
    if rms * gain_for(frame_powers(samples)) < LOUD_RMS * 10 ** (FAINTEST_DB / 20):
        return samples
    hum = _tones_in(spectrum, maximum_filter1d(steady * (steady > MAYBE_TONE * floor), TONE_BINS))
    return samples - torch.istft(torch.from_numpy(hum), WINDOW, HOP, window=taper, length=len(samples)).numpy()


def _tones_in(spectrum: Spectrum, sizes: Samples) -> Spectrum:
    """Follow each tone through the speech, trusting the pauses most. Notches would pass for the ripple of a seat.

    `spectrum` is (bins, frames), and `sizes` has the magnitude of the tone in each bin, if any.
    """
    bins = np.flatnonzero(sizes)
    around = np.stack([np.median(np.abs(spectrum[max(n - AROUND, 0) : n + AROUND + 1]), axis=0) for n in bins])
    heard, trust = spectrum[bins], 1 / (around**2 + (sizes[bins, None] / 10) ** 2)
    weighted = heard * trust**0.5
    phases = np.angle(gaussian_filter1d(weighted * np.roll(weighted, 1, axis=1).conj(), FOLLOWED)).cumsum(axis=1)
    turns, tones = np.exp(1j * phases), np.zeros_like(spectrum)
    tones[bins] = turns * gaussian_filter1d(trust * heard / turns, FOLLOWED) / gaussian_filter1d(trust, FOLLOWED)
    return tones
