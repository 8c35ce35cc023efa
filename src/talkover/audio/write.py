"""Write audio as 24-bit FLAC, which is lossless for any 16-bit or 24-bit source."""

from collections.abc import Iterable
from typing import BinaryIO

import av
import numpy as np

from talkover.audio import RATE, Samples

FULL_SCALE = 2**23


def quantised(samples: Samples) -> Samples:
    """The samples as a FLAC file will give them back."""
    steps = samples * FULL_SCALE  # changed in place from here, since a sample can last hours
    np.rint(steps, out=steps).clip(-FULL_SCALE, FULL_SCALE - 1, out=steps)
    return np.divide(steps, FULL_SCALE, out=steps)


def write_flac(file: BinaryIO, blocks: Iterable[Samples]) -> None:
    with av.open(file, "w", format="flac") as container:
        stream = container.add_stream("flac", rate=RATE, layout="mono", format="s32")
        assert isinstance(stream, av.AudioStream)
        for block in blocks:
            frame = av.AudioFrame.from_ndarray((quantised(block) * 2**31).astype(np.int32)[None], "s32", "mono")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
