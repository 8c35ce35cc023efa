"""A recording, decoded and brought to the level that every stage expects."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.channels import downmix_weights
from talkover.audio.cleaning import cleaned, without_drone
from talkover.audio.clipping import restore_peaks
from talkover.audio.decode import decode_blocks, decode_file
from talkover.audio.echo import without_echo
from talkover.audio.level import frame_powers, gain_for
from talkover.audio.soundtracks import MAX_CHANNELS
from talkover.audio.track import Track
from talkover.errors import TalkoverError
from talkover.progress import Progress, silent

# A file, an open binary file, or float samples at 16 kHz shaped (samples,) or (channels, samples).
type Audio = str | os.PathLike[str] | BinaryIO | np.ndarray


@dataclass(frozen=True)
class Recording:
    name: str
    mono: Track  # at the standard level, with no offset, rumble, hum or echo
    channels: tuple[Track, ...]  # the same, one by one, but with any echo
    gain: float  # what the source was multiplied by

    @property
    def length(self) -> int:
        return self.mono.length

    @property
    def seconds(self) -> float:
        return self.length / RATE

    @classmethod
    def open(cls, audio: Audio, accept_cut_off: bool = False, progress: Progress = silent) -> Recording:
        if isinstance(audio, np.ndarray):
            return cls.of_blocks("audio", [_checked(audio)], progress)
        if isinstance(audio, str | os.PathLike):
            return cls.of_blocks(Path(audio).stem, decode_blocks(Path(audio), accept_cut_off), progress)
        return cls.of_blocks("audio", _spooled(audio, accept_cut_off), progress)

    @classmethod
    def of_blocks(cls, name: str, blocks: Iterable[Samples], progress: Progress = silent) -> Recording:
        channels: list[Track] = []
        sums, products = np.zeros(1), np.zeros((1, 1))
        for block in blocks:
            channels = channels or [Track() for _ in block]
            for channel, samples in zip(channels, block, strict=True):
                channel.write(channel.length, samples)
            exact = block.astype(np.float64)
            sums, products = sums + exact.sum(axis=1), products + exact @ exact.T
        for n, channel in enumerate(channels):
            restore_peaks(channel, progress)
            channels[n] = cleaned(channel, without_drone, "Checking for hum", progress)
        offsets = sums / channels[0].length
        weights = downmix_weights(products / channels[0].length - np.outer(offsets, offsets))
        spans, mono = channels[0].spans(), Track()
        powers = [frame_powers(weights @ np.stack([channel.read(span) for channel in channels])) for span in spans]
        gain = gain_for(np.concatenate(powers))
        for span in spans:
            levelled = (np.stack([channel.read(span) for channel in channels]) - offsets[:, None]) * gain
            mono.write(span.start, (weights @ levelled).astype(np.float32))
            if len(channels) > 1:
                for channel, samples in zip(channels, levelled, strict=True):
                    channel.write(span.start, samples)
        mono = cleaned(mono, without_echo, "Checking for echo", progress)
        return cls(name, mono, tuple(channels) if len(channels) > 1 else (mono,), gain)


def _checked(array: np.ndarray) -> Samples:
    channels = np.atleast_2d(array)
    if channels.ndim > 2 or len(channels) > MAX_CHANNELS or not channels.size or channels.dtype.kind != "f":
        raise TalkoverError(
            f"audio must be floats shaped (samples,) or (channels, samples), not {array.dtype}{array.shape}"
        )
    if not np.isfinite(channels).all():
        raise TalkoverError("the audio holds NaN or infinite samples")
    return channels.astype(np.float32)


def _spooled(file: BinaryIO, accept_cut_off: bool) -> Iterator[Samples]:
    """Containers such as MP4 cannot be read from a pipe."""
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        name = getattr(file, "name", None)
        yield from decode_file(copy, name if isinstance(name, str) else "the audio", accept_cut_off)
