"""Simulated rooms."""

import numpy as np
from scipy.signal import lfilter, oaconvolve

from talkover.audio import RATE, Samples


def simulated_room(rng: np.random.Generator, decay_seconds: float) -> Samples:
    """An impulse response: the direct sound, a few early echoes, then noise that dies sooner in the treble."""
    time = np.arange(int(decay_seconds * RATE * 0.8)) / RATE
    noise = rng.standard_normal(len(time))
    bass = np.convolve(noise, np.ones(6) / 6, "same")
    tail = bass * 10 ** (-3 * time / decay_seconds) + (noise - bass) * 10 ** (-3 * time / (0.7 * decay_seconds))
    tail *= np.minimum(time / 0.015, 1)
    tail[rng.integers(30, 500, 8)] += rng.normal(0, 4, 8)
    response = tail / np.linalg.norm(tail) * 10 ** (-rng.uniform(-10, 12) / 20)
    response[0] = 1
    return response.astype(np.float32)


def in_a_room(rng: np.random.Generator, samples: Samples, decay_seconds: float) -> Samples:
    """With echo, and a dull noise 20 dB down."""
    wet = oaconvolve(samples, simulated_room(rng, decay_seconds))[: len(samples)]
    noise = lfilter([1], [1, -0.9], rng.standard_normal(len(wet)))
    return (wet + noise * wet.std() / noise.std() / 10).astype(np.float32)
