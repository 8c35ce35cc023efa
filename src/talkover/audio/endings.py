"""Tell whether a file ends where its container says. FFmpeg reads a cut-off file without complaint."""

import enum
import os
import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, Literal

import av
from av.container import InputContainer

type Order = Literal["little", "big"]

# Writers that cannot seek back leave zero, or a length near the largest that fits, in the header.
PLACEHOLDER_LENGTHS = [range(1), range(2**31 - 2**16, 2**31 + 2**16), range(2**32 - 2**16, 2**32), range(2**61, 2**64)]
LARGEST_OGG_PAGE = 65_307
MOST_BOXES = 100
LEAST_AUDIO = 1024  # bytes; less than this after the stated end is padding, or a header written again
STATED_LENGTH_FORMATS = {"aiff", "caf", "flac", "matroska", "mov", "nistsphere"}


class Ending(enum.Enum):
    AS_STATED = enum.auto()
    CUT_OFF = enum.auto()
    PAST_HEADER = enum.auto()  # audio goes on past the stated length
    JOINED = enum.auto()  # another file follows, which FFmpeg would not read


def inspect_ending(file: BinaryIO, size: int) -> Ending:
    """For the containers whose ending FFmpeg takes on trust."""
    file.seek(0)
    start = file.read(64)
    match start[:4], start[8:12]:
        case b"RIFF", b"WAVE":
            return _chunked_ending(file, size, start, "little")
        case b"RF64" | b"BW64", b"WAVE":
            return _chunked_ending(file, size, start, "little", long_length=int.from_bytes(start[28:36], "little"))
        case b"FORM", b"AIFF" | b"AIFC":
            return _chunked_ending(file, size, start, "big")
        case b"\x1a\x45\xdf\xa3", _:
            return _matroska_ending(start, size)
        case b"riff", _:
            return _wave64_ending(file, size, length=int.from_bytes(start[16:24], "little"))
        case b"RIFF", b"AVI ":
            return _last_chunk_ending(file, size, 0, struct.Struct("<4sI"), b"RIFF")
        case b"caff", _:
            return _last_chunk_ending(file, size, 8, struct.Struct(">4sQ"), b"data")
        case b".snd", length:
            return _stated_ending(size, int.from_bytes(start[4:8]), int.from_bytes(length))
        case b"OggS", _:
            return _ogg_ending(file, size)
    return _mp4_ending(file, size) if start[4:8] == b"ftyp" else Ending.AS_STATED


@contextmanager
def read_to_its_end(file: BinaryIO, size: int) -> Iterator[tuple[BinaryIO, dict[str, str]]]:
    """A file and options for FFmpeg. It can ignore a WAV file's length, but AIFF needs a copy with the true one."""
    file.seek(0)
    if file.read(4) != b"FORM":
        yield file, {"ignore_length": "1"}
        return
    with tempfile.TemporaryFile() as copy:
        file.seek(0)
        shutil.copyfileobj(file, copy)
        _audio_length(copy, "big")
        for place in (copy.tell(), 8):  # of the audio's chunk, and of the one around everything
            copy.seek(place - 4)
            copy.write(min(size - place, 2**31 - 1).to_bytes(4, "big"))
        yield copy, {}


def _chunked_ending(file: BinaryIO, size: int, start: bytes, order: Order, long_length: int | None = None) -> Ending:
    """RF64 states the length of its audio apart, as `long_length`."""
    if (length := _audio_length(file, order)) is None:
        return Ending.AS_STATED
    length = length if long_length is None else long_length
    if (end := file.tell() + length + length % 2) > size + 1:
        return Ending.AS_STATED if _is_placeholder(length) else Ending.CUT_OFF
    left = size - file.seek(8 + int.from_bytes(start[4:8], order))
    if length and left >= LEAST_AUDIO and start[:4] in file.read(5):  # an odd length may be padded
        return Ending.JOINED
    file.seek(end)
    return Ending.PAST_HEADER if _audio_follows(file.read(8), size - end, order) else Ending.AS_STATED


def _is_placeholder(length: int) -> bool:
    return any(length in span for span in PLACEHOLDER_LENGTHS)


def _audio_length(file: BinaryIO, order: Order) -> int | None:
    """As stated. The file is left where that chunk's content starts."""
    file.seek(12)
    while len(header := file.read(8)) == 8:
        length = int.from_bytes(header[4:], order)
        if header[:4] in (b"data", b"SSND"):
            return length
        file.seek(length + length % 2, os.SEEK_CUR)
    return None


def _audio_follows(header: bytes, left: int, order: Order) -> bool:
    """Whether what follows the stated data is neither another chunk nor a tag."""
    if left < LEAST_AUDIO or header.startswith(b"ID3"):
        return False
    return not (header[:4].strip(b" _").isalnum() and int.from_bytes(header[4:], order) <= left)


def _stated_ending(size: int, start: int, length: int) -> Ending:
    return Ending.CUT_OFF if start + length > size and not _is_placeholder(length) else Ending.AS_STATED


def _last_chunk_ending(file: BinaryIO, size: int, at: int, header: struct.Struct, with_audio: bytes) -> Ending:
    """Only a chunk that holds audio counts, since padding or a tag may follow the last one."""
    for _ in range(MOST_BOXES):
        if at + header.size > size:
            break
        file.seek(at)
        name, length = header.unpack(file.read(header.size))
        if name == with_audio and _stated_ending(size, file.tell(), length) is Ending.CUT_OFF:
            return Ending.CUT_OFF
        at += header.size + length
    return Ending.AS_STATED


def _wave64_ending(file: BinaryIO, size: int, length: int) -> Ending:
    if _is_placeholder(length):
        return Ending.AS_STATED
    if length > size + 7:  # its chunks are padded to eight bytes
        return Ending.CUT_OFF
    file.seek(length)
    return Ending.JOINED if file.read(4) == b"riff" else Ending.AS_STATED


def _matroska_ending(start: bytes, size: int) -> Ending:
    """The first set bit of a segment's length says how many bytes it has. A live recording sets all the others too."""
    header, found, rest = start.partition(b"\x18\x53\x80\x67")
    width = 9 - int.from_bytes(rest[:1]).bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(rest[:width]) & unknown
    return Ending.CUT_OFF if length != unknown and len(header + found) + width + length > size else Ending.AS_STATED


def _mp4_ending(file: BinaryIO, size: int) -> Ending:
    """FFmpeg heeds only the first file's index. Fragments, which start with `moof`, need none."""
    names: list[bytes] = []
    at = 0
    while at + 16 <= size and b"moof" not in names and len(names) < MOST_BOXES:
        file.seek(at)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16))
        names.append(name)
        at += (long_length if length == 1 else length) or size
    return Ending.JOINED if names.count(b"ftyp") > 1 else Ending.AS_STATED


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
