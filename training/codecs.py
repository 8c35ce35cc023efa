"""Speech as it comes out of a telephone line or a low bit rate."""

from typing import cast

import av
import numpy as np

from talkover.audio import RATE, Samples

CODECS = [("pcm_mulaw", 8000, 64_000), ("g722", 16_000, 64_000), ("libopus", 16_000, 12_000), ("mp2", 16_000, 24_000)]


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
