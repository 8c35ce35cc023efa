"""What happens to a voice on its way to a file: speed, rooms, codecs and band limits."""

from typing import cast

import av
import numpy as np
import torch
from scipy import fft
from torch import Tensor

from talkover.audio import RATE, Samples

CODECS = [("pcm_mulaw", 8000, 64_000), ("g722", 16_000, 64_000), ("libopus", 16_000, 12_000), ("mp2", 16_000, 24_000)]


def replayed(samples: Samples, speed: float, room: Samples | None) -> Samples:
    """Faster or slower, which moves pitch and formants and so makes a new voice, and then through a room."""
    tail = 0 if room is None else len(room)
    before = fft.next_fast_len(len(samples) + int(tail * speed), real=True)
    after = 128 * round(before / speed / 128)
    after = min(fft.next_fast_len(after), fft.prev_fast_len(after), key=lambda n: abs(n - after))
    spectrum = np.zeros(after // 2 + 1, np.complex64)
    kept = fft.rfft(samples, before)[: len(spectrum)]
    spectrum[: len(kept)] = kept
    if room is not None:
        spectrum *= fft.rfft(room, after)
    return fft.irfft(spectrum, after)[: len(samples) * after // before]


def through_codec(rng: np.random.Generator, samples: Samples) -> Samples:
    name, rate, bit_rate = CODECS[rng.integers(len(CODECS))]
    encoder, decoder = (cast(av.AudioCodecContext, av.Codec(name, mode).create()) for mode in ("w", "r"))
    for context in (encoder, decoder):
        context.sample_rate, context.layout = rate, "mono"
    encoder.format, encoder.bit_rate = "s16", bit_rate
    encoder.options = {"compression_level": "0"}
    frame = av.AudioFrame.from_ndarray((samples / (np.abs(samples).max() * 2 + 1e-9))[None], "flt", "mono")
    frame.sample_rate, frame.pts = RATE, 0
    resampler = av.AudioResampler("flt", "mono", RATE)
    decoded = [out for packet in encoder.encode(frame) + encoder.encode(None) for out in decoder.decode(packet)]
    return np.concatenate([out.to_ndarray()[0] for frame in decoded for out in resampler.resample(frame)])


def random_band(rng: np.random.Generator, bins: int) -> Tensor:
    """Gains for a whole recording: mostly full band, sometimes a telephone line or a low sampling rate."""
    hz, draw = torch.linspace(1, RATE / 2, bins), rng.random()
    if draw < 0.07:
        return ((1 + (rng.uniform(150, 320) / hz) ** 8) * (1 + (hz / rng.uniform(3300, 3800)) ** 50)).rsqrt()
    if draw < 0.13:
        return (1 + (hz / rng.uniform(3700, 7500)) ** 50).rsqrt()
    return torch.ones(bins)
