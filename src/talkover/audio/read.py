"""Find audio files, and read short ones whole."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from talkover.audio import Samples
from talkover.audio.channels import downmix_weights
from talkover.audio.decode import decode_blocks
from talkover.errors import TalkoverError

AUDIO_SUFFIXES = {
    *(".3ga", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".au", ".awb", ".bwf", ".caf", ".dss", ".flac"),
    *(".gsm", ".m4a", ".m4b", ".mka", ".mp2", ".mp3", ".mpga", ".oga", ".ogg", ".opus", ".qta", ".rf64", ".sph"),
    *(".spx", ".w64", ".wav", ".wave", ".weba", ".wma", ".wv"),
    *(".3g2", ".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"),
    *(".ogv", ".ts", ".vob", ".webm", ".wmv"),
}


def audio_files(location: Path) -> list[Path]:
    """A file itself, or the audio and video files at any depth in a folder, leaving out hidden ones."""
    if not location.is_dir():
        return [location]
    found = (path for path in location.rglob("*") if path.suffix.lower() in AUDIO_SUFFIXES and path.is_file())
    paths = sorted(path for path in found if not any(part[0] == "." for part in path.relative_to(location).parts))
    if not paths:
        raise TalkoverError(f"{location}: no audio files in this folder")
    return paths


def read_audio(path: Path) -> Samples:
    """The file as one channel at 16 kHz, at its own level."""
    return as_mono(decode_blocks(path))


def as_mono(blocks: Iterable[Samples]) -> Samples:
    channels = np.concatenate(list(blocks), axis=1)
    if len(channels) == 1:
        return channels[0]
    return downmix_weights(np.cov(channels, bias=True, dtype=np.float32).astype(np.float64)) @ channels
