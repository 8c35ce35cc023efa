"""Decode whatever PyAV can into 16 kHz blocks whose times line up with the source."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import repeat
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from talkover.audio import RATE, Samples
from talkover.audio.endings import Ending, inspect_ending, promised_seconds, read_to_its_end
from talkover.audio.soundtracks import heard_together
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.errors import TalkoverError, TalkoverWarning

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
    if ending is Ending.JOINED:
        raise TalkoverError(f"{label}: several files are joined end to end here; give each, or join them in an editor")
    with ExitStack() as stack:
        file, options = stack.enter_context(read_to_its_end(file, size)) if ending is Ending.PAST_HEADER else (file, {})
        file.seek(0)
        with _reading(label):
            container = stack.enter_context(av.open(file, "r", container_options=NO_PROTOCOLS | options))
        streams = heard_together(container.streams.audio, label)
        decoders = {stream.index: _Decoder(label, container, stream) for stream in streams}
        pieces = _pieces(label, container, decoders)
        yield from _in_blocks(piece for _, piece in pieces) if len(streams) == 1 else _side_by_side(pieces)
    if not (seconds := max(decoder.seconds for decoder in decoders.values())):
        raise TalkoverError(f"{label}: the file holds no audio that can be decoded")
    if ending is Ending.CUT_OFF or seconds < max(one.promised_seconds for one in decoders.values()) - SLACK_SECONDS:
        if not accept_cut_off:
            raise TalkoverError(f"{label}: the file is cut off after {seconds:.1f} s")
        warnings.warn(f"{label}: the file is cut off after {seconds:.1f} s", TalkoverWarning, 1)


@contextmanager
def _reading(label: str) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        raise TalkoverError(f"{label}: not an audio file, or cut off before its audio can be read") from error


def _pieces(label: str, container: InputContainer, decoders: dict[int, _Decoder]) -> Iterator[tuple[int, Samples]]:
    """The audio in the order that the file holds it, each piece with the index of its stream."""
    with _reading(label):
        for packet in container.demux([decoder.stream for decoder in decoders.values()]):
            assert packet.stream
            yield from zip(repeat(packet.stream.index), decoders[packet.stream.index].pieces(packet))
        for index, decoder in decoders.items():
            yield from zip(repeat(index), decoder.resampled(None))


def _side_by_side(pieces: Iterator[tuple[int, Samples]]) -> Iterator[Samples]:
    """The channels of several streams as those of one. They wait on disk, since one may end hours before another."""
    tracks: dict[tuple[int, int], Track] = defaultdict(Track)
    for index, piece in pieces:
        for channel, samples in enumerate(piece):
            tracks[index, channel].write(tracks[index, channel].length, samples)
    for span in Span(0, max((track.length for track in tracks.values()), default=0)).pieces(BLOCK_SECONDS * RATE):
        yield np.stack([tracks[key].read(span) for key in sorted(tracks)])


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
    def __init__(self, label: str, container: InputContainer, stream: av.AudioStream) -> None:
        self.label, self.stream, self.channels = label, stream, stream.cctx.channels
        self.origin = (container.start_time or 0) / av.time_base
        self.promised_seconds = promised_seconds(container, stream)
        self._check_length(self.promised_seconds)
        self.seconds, self.damaged = 0.0, False
        self.resampler: av.AudioResampler | None = None
        self.form: tuple[str, str, int] | None = None

    def pieces(self, packet: av.Packet) -> Iterator[Samples]:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            frames, self.damaged = [], True
        for frame in frames:
            if self.form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                yield from self.resampled(None)
                self.channels = self.channels or frame.layout.nb_channels
                self.form, self.resampler = form, av.AudioResampler("flt", frame.layout, RATE)
            yield from self._silence_before(frame)
            self.seconds += frame.samples / frame.sample_rate
            self._check_length(self.seconds)
            yield from self.resampled(frame)

    def resampled(self, frame: av.AudioFrame | None) -> Iterator[Samples]:
        """Given None, what the resampler still holds."""
        if frame is not None:
            frame.pts = None
        for out in self.resampler.resample(frame) if self.resampler else []:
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
