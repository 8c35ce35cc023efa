"""Decode whatever PyAV can into 16 kHz blocks whose times line up with the source."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from talkover.audio import RATE, Samples
from talkover.audio.endings import Ending, inspect_ending, promised_seconds
from talkover.errors import TalkoverError, TalkoverWarning

MAX_CHANNELS = 16
MAX_HOURS = 24
BLOCK_SECONDS = 10
# Containers round their time stamps, so only a jump past this is a real hole.
HOLE_SECONDS = 0.1
SLACK_SECONDS = 0.5  # between the length in a header and the decoded one
# With no protocol allowed, a playlist that poses as audio cannot open another file or an address.
NO_PROTOCOLS = {"protocol_whitelist": "none"}


def decode_blocks(path: Path, accept_cut_off: bool = False) -> Iterator[Samples]:
    """Yield the file's audio as (channels, samples) blocks, with silence in place of damage."""
    try:
        with path.open("rb") as file:
            yield from decode_file(file, str(path), accept_cut_off)
    except OSError as error:
        raise TalkoverError(f"{path}: {error.strerror}") from error


def decode_file(file: BinaryIO, label: str, accept_cut_off: bool = False) -> Iterator[Samples]:
    """The same from an open, seekable file, which messages call `label`."""
    size = file.seek(0, os.SEEK_END)
    if not size:
        raise TalkoverError(f"{label}: the file is empty")
    ending = inspect_ending(file, size)
    options = NO_PROTOCOLS | ({"ignore_length": "1"} if ending is Ending.PAST_HEADER else {})
    file.seek(0)
    try:
        with av.open(file, "r", container_options=options) as container:
            decoder = _Decoder(label, container)
            yield from _in_blocks(decoder.pieces())
            cut_off = ending is Ending.CUT_OFF or decoder.seconds < decoder.promised_seconds - SLACK_SECONDS
    except (av.FFmpegError, OSError) as error:
        raise TalkoverError(f"{label}: not an audio file, or cut off before its audio can be read") from error
    if not decoder.seconds:
        raise TalkoverError(f"{label}: the file holds no audio that can be decoded")
    if cut_off and not accept_cut_off:
        raise TalkoverError(f"{label}: the file is cut off after {decoder.seconds:.1f} s")
    if cut_off:
        warnings.warn(f"{label}: the file is cut off after {decoder.seconds:.1f} s", TalkoverWarning, 1)


def _in_blocks(pieces: Iterator[Samples]) -> Iterator[Samples]:
    held: list[Samples] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += piece.shape[1]
        if count >= BLOCK_SECONDS * RATE:
            yield np.concatenate(held, axis=1)
            held, count = [], 0
    if count:
        yield np.concatenate(held, axis=1)


class _Decoder:
    def __init__(self, label: str, container: InputContainer) -> None:
        if not container.streams.audio:
            raise TalkoverError(f"{label}: the file holds no audio")
        self.label, self.container, self.stream = label, container, container.streams.audio[0]
        if self.stream.cctx is None:
            raise TalkoverError(f"{label}: its audio is in a coding that cannot be decoded")
        self.channels = self.stream.cctx.channels
        if self.channels > MAX_CHANNELS:
            raise TalkoverError(f"{label}: {self.channels} channels is past the limit of {MAX_CHANNELS}")
        self.origin = (container.start_time or 0) / av.time_base
        self.promised_seconds = promised_seconds(container, self.stream)
        self._check_length(self.promised_seconds)
        self.seconds, self.damaged = 0.0, False

    def pieces(self) -> Iterator[Samples]:
        resampler, form = None, None
        for frame in self._frames():
            if form != (frame.format.name, frame.layout.name, frame.sample_rate):
                yield from self._resampled(resampler, None)
                self.channels = self.channels or frame.layout.nb_channels
                form = (frame.format.name, frame.layout.name, frame.sample_rate)
                resampler = av.AudioResampler("flt", frame.layout, RATE)
            yield from self._silence_before(frame)
            self.seconds += frame.samples / frame.sample_rate
            self._check_length(self.seconds)
            yield from self._resampled(resampler, frame)
        yield from self._resampled(resampler, None)

    def _frames(self) -> Iterator[av.AudioFrame]:
        for packet in self.container.demux(self.stream):
            try:
                yield from packet.decode()
            except av.FFmpegError:
                self.damaged = True

    def _resampled(self, resampler: av.AudioResampler | None, frame: av.AudioFrame | None) -> Iterator[Samples]:
        if frame is not None:
            frame.pts = None
        for out in resampler.resample(frame) if resampler else []:
            interleaved = np.nan_to_num(np.asarray(out.to_ndarray(), np.float32), posinf=0, neginf=0)
            piece: Samples = interleaved.reshape(-1, out.layout.nb_channels).T
            if len(piece) != self.channels:  # joined files can change layout midway
                piece = np.repeat(piece.mean(axis=0, keepdims=True), self.channels, axis=0)
            yield piece

    def _silence_before(self, frame: av.AudioFrame) -> Iterator[Samples]:
        """Keep later times right after a late start or a lost stretch."""
        hole = 0.0 if frame.time is None else frame.time - self.origin - self.seconds
        if self.damaged or (hole > HOLE_SECONDS and self.seconds):
            warnings.warn(f"{self.label}: damaged or missing audio at {self.seconds:.1f} s", TalkoverWarning, 1)
        if hole > HOLE_SECONDS or (hole > 0 and self.damaged):
            self._check_length(self.seconds + hole)
            self.seconds += hole
            for start in range(0, round(hole * RATE), RATE):
                yield np.zeros((self.channels, min(RATE, round(hole * RATE) - start)), np.float32)
        self.damaged = False

    def _check_length(self, seconds: float) -> None:
        if seconds > MAX_HOURS * 3600:
            raise TalkoverError(f"{self.label}: longer than the limit of {MAX_HOURS} hours")
