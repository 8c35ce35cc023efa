"""Practice mixtures, summed in the spectral domain, for training and for adaptation."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from talkover.separation.neural.spectra import power_of

SPEAKING_DB = -24  # under the voice's mean power
WIDEST_DB = 13  # between two voices
PAUSE_FRAMES = 9  # a shorter pause counts as speech


class Take(NamedTuple):
    """A stretch of one voice, scaled to a mean power of one."""

    spectrum: Tensor  # (..., frames, bins), complex
    speaking: Tensor  # (..., frames), 0 or 1

    @classmethod
    def of(cls, spectrum: Tensor) -> "Take":
        power = power_of(spectrum)
        mean = power.mean((-2, -1), keepdim=True) + 1e-20
        level = power[..., power.shape[-1] // 90 :].mean(-1) / mean[..., 0]  # rumble is not speech
        floor = level.sort().values[..., level.shape[-1] // 33, None]
        loud = (level > (4 * floor).clamp_min(10 ** (SPEAKING_DB / 10))).float()[None]
        widened = F.max_pool1d(loud, PAUSE_FRAMES, 1, PAUSE_FRAMES // 2)
        return cls(spectrum * mean.rsqrt(), -F.max_pool1d(-widened, 5, 1, 2)[0])


class Batch(NamedTuple):
    power: Tensor  # (batch, frames, bins)
    ideal: Tensor  # (batch, voices, frames, bins): the masks that come nearest to each voice
    voice_power: Tensor  # (batch, voices, frames, bins)
    speaking: Tensor  # (batch, voices, frames)
    crowd: Tensor  # (batch, frames): how many speak, strangers too

    @classmethod
    def of(cls, sources: Tensor, mixture: Tensor, speaking: Tensor, crowd: Tensor) -> "Batch":
        """`sources` is (batch, voices, frames, bins), and `mixture` their sum and more. Both are complex."""
        power = power_of(mixture).add_(1e-9)
        along = (sources.real * mixture.real[:, None]).addcmul_(sources.imag, mixture.imag[:, None])
        return cls(power, along.div_(power[:, None]).clamp_(0, 1), power_of(sources), speaking, crowd)

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device) for part in self))


def random_colour(rng: np.random.Generator, bins: int, spread_db: float) -> Tensor:
    """A smooth gain curve over frequency, as another microphone would give."""
    place = np.sqrt(np.linspace(0, 1, bins))
    curve = np.interp(place, np.linspace(0, 1, 9), rng.normal(0, spread_db, 9))
    return torch.from_numpy((10 ** ((curve - curve[: bins // 8].mean()) / 20)).astype(np.float32))


def random_levels(rng: np.random.Generator, voices: int) -> list[float]:
    """A gain for each voice. Every lead of the first over the second is as likely as any other."""
    half_lead, *others = rng.uniform(-WIDEST_DB / 2, WIDEST_DB / 2, max(voices - 1, 1))
    return [10 ** (db / 20) for db in (half_lead, -half_lead, *others)[:voices]]


def random_presence(rng: np.random.Generator, frames: int, whole: float, absent: float) -> slice:
    """When a voice speaks in a mixture: throughout, never, or starting or stopping midway."""
    draw = rng.random()
    if draw < whole:
        return slice(0, frames)
    if draw < whole + absent:
        return slice(0, 0)
    start = int(rng.integers(-frames // 2, frames - 16))
    return slice(max(start, 0), min(max(start, 0) + int(rng.integers(20, frames)), frames))


class Mixer:
    """Collects the parts of one batch."""

    def __init__(self, size: int, voices: int, frames: int, bins: int) -> None:
        self.sources = torch.zeros(size, voices, frames, bins, dtype=torch.complex64)
        self.speaking = torch.zeros(size, voices, frames)

    def add(self, rng: np.random.Generator, row: int, slot: int, take: Take, when: slice, gains: Tensor) -> None:
        """Put a random crop of `take` in a voice's slot."""
        length = min(when.stop - when.start, len(take.spectrum))
        start = int(rng.integers(len(take.spectrum) - length + 1))
        at = when.start + int(rng.integers(when.stop - when.start - length + 1))
        self.sources[row, slot, at : at + length] = take.spectrum[start : start + length] * gains
        self.speaking[row, slot, at : at + length] = take.speaking[start : start + length]

    def batch(self) -> Batch:
        return Batch.of(self.sources, self.sources.sum(1), self.speaking, self.speaking.sum(1))
