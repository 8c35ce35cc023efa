"""The speaker encoder's lessons: 3 s clips at three speeds, dry and in a room, with the teacher's view of each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from scipy.signal import oaconvolve
from torch import Tensor

from talkover.audio import RATE, Samples
from talkover.audio.rooms import simulated_room
from talkover.diarization.encoder import mel_power
from talkover.separation.neural.optimiser import half_precision
from training.channel import replayed
from training.pool import Speaker
from training.teacher import Teacher

SPEEDS = (1.0, 0.89, 1.12)  # each makes a speaker of its own
LENGTH = 3 * RATE
MOST_CLIPS = {"librispeech": 80, "commonvoice": 30, "speechocean": 12, "an4": 8, "noise": 80}


def _clips(speaker: Speaker, audio: NDArray[np.int16], speed: float) -> Iterator[Samples]:
    length = round(LENGTH * speed * 1.02)
    count = min(max(round(speaker.length / length + 0.2), 1), MOST_CLIPS[speaker.corpus])
    for start in np.linspace(0, max(speaker.length - length, 0), count).astype(int):
        clip = np.resize(audio[start : start + length], length).astype(np.float32)
        clip = np.resize(clip if speed == 1 else replayed(clip, speed, None), LENGTH)
        yield clip / (clip.std() + 1e-9)


def lessons(
    pool: dict[Speaker, NDArray[np.int16]], wheel: Path, cache: Path, device: torch.device
) -> dict[str, Tensor]:
    """For each clip its `magnitude`, that `in_room`, `teacher`, `voice`, `held_out` and `weight`; and `noise`."""
    if cache.exists():
        return load_file(cache)
    teacher, rng = Teacher(wheel).to(device), np.random.default_rng(0)
    voices = [(s, speed) for s in pool if s.is_person for speed in (SPEEDS[:1] if s.held_out else SPEEDS)]
    clips = ((n, clip) for n, (speaker, speed) in enumerate(voices) for clip in _clips(speaker, pool[speaker], speed))
    numbers, magnitudes, in_rooms, taught = [], [], [], []
    while batch := [pair for _, pair in zip(range(64), clips, strict=False)]:
        samples = torch.from_numpy(np.stack([clip for _, clip in batch]))
        numbers += [n for n, _ in batch]
        magnitudes.append(mel_power(samples).sqrt().half())
        wet = [oaconvolve(clip, simulated_room(rng, rng.uniform(0.12, 0.8)))[:LENGTH] for _, clip in batch]
        in_rooms.append(mel_power(torch.from_numpy(np.stack(wet))).sqrt().half())
        with half_precision(device):
            taught.append(teacher(samples.to(device), step=140).cpu())
    noise = [clip for s in pool if s.corpus == "noise" for clip in _clips(s, pool[s], 1)]
    voice = torch.tensor(numbers)
    reader = torch.tensor([speaker.corpus == "librispeech" for speaker, _ in voices])
    tensors = {
        "magnitude": torch.cat(magnitudes),
        "in_room": torch.cat(in_rooms),
        "teacher": torch.cat(taught),
        "voice": voice,
        "held_out": torch.tensor([speaker.held_out for speaker, _ in voices])[voice],
        "weight": ((1 + 1.5 * reader) * voice.bincount() ** -0.4)[voice],
        "noise": mel_power(torch.from_numpy(np.stack(noise))),
    }
    save_file(tensors, cache.with_suffix(".part"))
    cache.with_suffix(".part").replace(cache)
    return tensors
