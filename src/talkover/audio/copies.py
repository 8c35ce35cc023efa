"""Take out of each channel what a mixer copied into it from the others, as when a mix is saved beside a microphone."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import butter, sosfilt

from talkover.audio import RATE, Samples
from talkover.audio.level import FRAME, frame_powers
from talkover.audio.spans import Span
from talkover.audio.track import Track

MOST_FRAMES = 500
LEAST_GAIN = 0.03
AGREEMENT = (0.5, 2)  # of a copy's power, as a share of all that the channel gets from its source
OWN_SHARE, AUDIBLE, LEAST_FRAMES = 0.8, 1e-4, 8  # shares of a frame's power and of the loudest; a quarter of a second
_LOW = butter(4, 1500, fs=RATE, output="sos")


def copies_in(channels: Sequence[Track], loud: np.ndarray, leaks: np.ndarray) -> Samples:
    """The gain at which channel a holds channel b, at [a, b]. It is zero for bleed, which the air delays and colours.

    `loud` marks each channel's loud frames, and `leaks[a, b]` is the share of b's power that a nearly always has.
    """
    gains = np.zeros_like(leaks, np.float32)
    for source, own in enumerate(map(np.flatnonzero, loud)):
        spans = [Span(frame * FRAME, (frame + 1) * FRAME) for frame in own[:: len(own) // MOST_FRAMES + 1].tolist()]
        frames = np.array([[channel.read(span) for span in spans] for channel in channels])
        products = (frames * frames[source]).sum(axis=-1)
        gains[:, source] = np.median(products / (products[source] + 1e-20), axis=1)
    agrees = (gains**2 > AGREEMENT[0] * leaks) & (gains**2 < AGREEMENT[1] * leaks)
    return gains * (agrees & (np.abs(gains) > LEAST_GAIN))


def without_copies(channels: Sequence[Track], gains: Samples) -> list[Track]:
    """A channel that is made of nothing but copies comes back silent."""
    tracks = [Track() for _ in channels]
    for span in channels[0].spans():
        mixed = np.stack([channel.read(span) for channel in channels])
        for track, samples in zip(tracks, mixed - gains @ mixed, strict=True):
            track.write(span.start, samples)
    pairs = zip(tracks, channels, strict=True)
    return [rest if _has_voice(rest, whole) else Track(rest.length) for rest, whole in pairs]


def _has_voice(rest: Track, whole: Track) -> bool:
    """A codec's noise is left too, but it stays under the sound that it follows. A voice is at times alone."""
    left, before = (np.concatenate([*map(_low_powers, track.blocks())]) for track in (rest, whole))
    alone = (left > OWN_SHARE * before) & (left > AUDIBLE * np.quantile(before, 0.995))
    return int(alone.sum()) >= LEAST_FRAMES


def _low_powers(samples: Samples) -> Samples:
    """Higher up, a codec may keep only the level, so that nothing cancels."""
    return frame_powers(sosfilt(_LOW, samples))
