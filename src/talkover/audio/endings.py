"""Tell whether a file ends where its container says. FFmpeg reads a cut-off file without complaint."""

import enum
import struct
from typing import BinaryIO

import av
from av.container import InputContainer

# Writers that cannot seek back leave zero, or a length near 2 or 4 GiB, in a WAV header.
PLACEHOLDER_LENGTHS = [range(1), range(0x7FFF_0000, 0x8001_0000), range(0xFFFF_0000, 0x1_0000_0000)]
LARGEST_OGG_PAGE = 65_307
STATED_LENGTH_FORMATS = {"aiff", "caf", "flac", "matroska", "mov", "nistsphere"}


class Ending(enum.Enum):
    AS_STATED = enum.auto()
    CUT_OFF = enum.auto()
    PAST_HEADER = enum.auto()  # audio goes on past the stated length


def inspect_ending(file: BinaryIO, size: int) -> Ending:
    """For the containers whose length FFmpeg quietly takes from the size of the file."""
    file.seek(0)
    start = file.read(12)
    if start[:4] == b"RIFF" and start[8:] == b"WAVE":
        return _wav_ending(file, size)
    return _ogg_ending(file, size) if start[:4] == b"OggS" else Ending.AS_STATED


def _wav_ending(file: BinaryIO, size: int) -> Ending:
    while len(header := file.read(8)) == 8:
        name, length = struct.unpack("<4sI", header)
        end = file.seek(length + length % 2, 1)
        if name == b"data":
            if end > size + 1:
                return Ending.AS_STATED if any(length in span for span in PLACEHOLDER_LENGTHS) else Ending.CUT_OFF
            return Ending.PAST_HEADER if _audio_follows(file.read(8), size - end) else Ending.AS_STATED
    return Ending.AS_STATED


def _audio_follows(header: bytes, left: int) -> bool:
    """Whether what follows the stated data is neither another chunk nor a tag."""
    if left < 1024 or header.startswith(b"ID3"):
        return False
    name, length = struct.unpack("<4sI", header)
    return not (name.strip(b" _").isalnum() and length <= left)


def _ogg_ending(file: BinaryIO, size: int) -> Ending:
    file.seek(max(size - LARGEST_OGG_PAGE, 0))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    whole = len(page) > 26 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
    return Ending.AS_STATED if whole else Ending.CUT_OFF


def promised_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    """The audio's length by its header, or zero where FFmpeg only estimates one."""
    kind = container.format.name.split(",")[0]
    if not (kind in STATED_LENGTH_FORMATS or (kind == "mp3" and stream.start_time)):  # only a Xing header sets it
        return 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    alone = len(container.streams) == 1  # else the container's length may be the video's
    return ((container.duration or 0) - (container.start_time or 0)) / av.time_base if alone else 0.0
