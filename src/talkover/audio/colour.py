"""Cut from a sample what a recording's telephone line or microphone has cut from the voice."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.signal import firwin2, oaconvolve, welch

from talkover.audio import RATE, Samples

type Cuts = tuple[int, ...]  # dB in each band, or none at all

EDGES_HZ = np.array([60, 130, 200, 280, 400, 700, 1200, 2000, 2800, 3400, 3700, 4000, 4400, 5000, 6000, 7000, 8000])
MIDDLE = slice(3, 9)  # the bands that every line passes
ABOVE_A_LINE, NOTHING_DB = slice(12, None), 46
WINDOW, TAPS, MOST_BLOCKS = 1024, 1025, 16
FLOOR_DB = 50
LEEWAY_DB = 3  # a voice has somewhat more in a band on one day than on another
# Voices differ by less than this, so a sample from a like microphone stays as it is. The outermost bands vary most.
TELLING_DB = np.pad(np.full(len(EDGES_HZ) - 3, 12), 1, constant_values=20)
STEP_DB = 3


def some_of[T](blocks: Sequence[T]) -> Sequence[T]:
    """Enough for a colour, from start to end."""
    return blocks[:: len(blocks) // MOST_BLOCKS + 1]


def colour_of(blocks: Iterable[Samples]) -> Samples:
    """The level in each band, in dB over the middle ones."""
    hz, power = welch(np.concatenate([*blocks, np.zeros(WINDOW, np.float32)]), RATE, nperseg=WINDOW)
    bands = np.histogram(hz, EDGES_HZ, weights=power)[0] / np.histogram(hz, EDGES_HZ)[0]
    levels = 10 * np.log10(bands + bands.max() * 10 ** (-FLOOR_DB / 10) + 1e-30)
    return levels - np.median(levels[MIDDLE])


def is_telephone(colour: Samples) -> bool:
    """Whether next to nothing lies above a line's band."""
    return bool(colour[ABOVE_A_LINE].max() < colour.max() - NOTHING_DB)


def cuts_for(sample: Samples, recording: Samples) -> Cuts:
    """Both are colours."""
    excess = sample - recording
    if (excess < TELLING_DB).all():
        return ()
    return tuple(STEP_DB * round(max(db - LEEWAY_DB, 0) / STEP_DB) for db in excess.tolist())


def with_cuts(samples: Samples, cuts: Cuts) -> Samples:
    if not cuts:
        return samples
    hz = np.linspace(0, RATE / 2, TAPS)
    gains = 10 ** (-np.interp(hz, (EDGES_HZ[1:] + EDGES_HZ[:-1]) / 2, cuts) / 20)
    return oaconvolve(samples, firwin2(TAPS, hz, gains, fs=RATE), "same").astype(np.float32)
