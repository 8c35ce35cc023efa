"""Rid audio of what misleads the networks. Each step leaves sound that it finds no fault with exactly as it is."""

from collections.abc import Callable

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.hum import without_hum
from talkover.audio.rumble import without_rumble
from talkover.audio.track import Track
from talkover.progress import Progress, tracked

CONTEXT = 4 * RATE  # heard on each side of a block
FADE = RATE // 20


def without_drone(samples: Samples) -> Samples:
    return without_hum(without_rumble(samples))


def cleaned(track: Track, clean: Callable[[Samples], Samples], stage: str, progress: Progress) -> Track:
    """Block by block. Each fades in from the last, since one may be changed and its neighbour not."""
    result, tail = Track(), np.zeros(0, np.float32)
    for span in tracked(track.spans(), stage, progress):
        heard = span.widened(CONTEXT, track.length)
        samples = clean(track.read(heard))[span.start - heard.start :].copy()
        samples[: len(tail)] += (tail - samples[: len(tail)]) * np.linspace(1, 0, len(tail))
        result.write(span.start, samples[: span.length])
        tail = samples[span.length :][:FADE]
    return result
