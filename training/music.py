"""Synthetic backing music. Its notes have harmonics, as a voice has, so a network must learn that they are nobody."""

import numpy as np
from scipy.signal import oaconvolve

from talkover.audio import RATE, Samples
from talkover.audio.rooms import simulated_room

TABLE = 2048  # samples in one period of an instrument's wave
SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])  # semitones


def synthetic_music(rng: np.random.Generator, length: int) -> Samples:
    beat, key = int(RATE * rng.uniform(0.12, 0.4)), rng.uniform(0, 12)
    parts = [
        _melody(rng, length, beat, key + rng.choice([0, 12, 24, 24, 36, 36, 48])) for _ in range(rng.integers(1, 7))
    ]
    parts += [_drum(rng, length, beat) for _ in range(rng.choice([0, 0, 1, 3]))]
    band = np.sum([part / (part.std() + 1e-9) * 10 ** rng.uniform(-0.6, 0) for part in parts], axis=0)
    if rng.random() < 0.7:
        band = oaconvolve(band, simulated_room(rng, rng.uniform(0.3, 1.8)))[:length]
    return (band / (band.std() + 1e-9)).astype(np.float32)


def _melody(rng: np.random.Generator, length: int, beat: int, lowest: float) -> Samples:
    """One instrument, plucked or held. `lowest` is in semitones over 41 Hz."""
    hz = 41 * 2 ** ((lowest + SCALE) / 12)
    harmonics = np.arange(1, min(int(RATE / 2 / hz[-1]), 40) + 1)
    strengths = harmonics ** -rng.uniform(0.3, 2.5) * 10 ** rng.normal(0, 0.3, len(harmonics))
    wave = np.fft.irfft(np.r_[0, strengths * np.exp(2j * np.pi * rng.random(len(harmonics)))], TABLE)
    note, seconds = _notes(rng, length, beat * int(rng.choice([1, 1, 2, 4, 8])))
    vibrato = rng.choice([0, 0, 0.004, 0.012]) * np.sin(2 * np.pi * rng.uniform(4.5, 7) * seconds)
    phase = np.cumsum(rng.choice(hz, note[-1] + 1)[note] * (1 + vibrato)) * TABLE / RATE
    loudness = (rng.uniform(0.4, 1, note[-1] + 1) * (rng.random(note[-1] + 1) < 0.85))[note]
    envelope = np.minimum(seconds / 10 ** rng.uniform(-2.3, -1), 1) * np.exp(-seconds * rng.choice([0, 1, 4, 10]))
    return wave[phase.astype(int) % TABLE] * loudness * envelope


def _drum(rng: np.random.Generator, length: int, beat: int) -> Samples:
    _, seconds = _notes(rng, length, beat * int(rng.choice([1, 2, 4])))
    thud = np.sin(2 * np.pi * rng.uniform(50, 200) * seconds * (1 + np.exp(-30 * seconds)))
    return (thud * rng.choice([0, 3]) + rng.standard_normal(length) * rng.uniform(0.05, 1)) * np.exp(
        -seconds * rng.uniform(8, 50)
    )


def _notes(rng: np.random.Generator, length: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    """For each sample, which note it is in, and the seconds since that began."""
    starts = step * np.cumsum(np.r_[0, rng.choice([1, 1, 1, 2, 3], length // step)])
    note = np.searchsorted(starts, np.arange(length), "right") - 1
    return note, (np.arange(length) - starts[note]) / RATE
