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

    spectrum: Tensor  # (frames, bins), complex
    speaking: Tensor  # (frames,), 0 or 1

    @classmethod
    def of(cls, spectrum: Tensor) -> Take:
        power = power_of(spectrum)
        mean = power.mean() + 1e-20
        level = power[:, spectrum.shape[1] // 90 :].mean(-1) / mean  # rumble is not speech
        loud = (level > max(10 ** (SPEAKING_DB / 10), 4 * level.quantile(0.03).item())).float()[None]
        widened = F.max_pool1d(loud, PAUSE_FRAMES, 1, PAUSE_FRAMES // 2)
        return cls(spectrum * mean.rsqrt(), -F.max_pool1d(-widened, 5, 1, 2)[0])


class Batch(NamedTuple):
    power: Tensor  # (batch, frames, bins)
    ideal: Tensor  # (batch, voices, frames, bins): the masks that come nearest to each voice
    voice_power: Tensor  # (batch, voices, frames, bins)
    speaking: Tensor  # (batch, voices, frames)
    crowd: Tensor  # (batch, frames): how many speak, strangers too

    def to(self, device: torch.device) -> Batch:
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
        self.rest = torch.zeros(size, frames, bins, dtype=torch.complex64)
        self.speaking = torch.zeros(size, voices + 1, frames)

    def add(
        self, rng: np.random.Generator, row: int, slot: int | None, take: Take, when: slice, gain: Tensor | float
    ) -> None:
        """Put a random crop of `take` in a voice's slot or, with no slot, among what no mask should keep."""
        length = min(when.stop - when.start, len(take.spectrum))
        start = int(rng.integers(len(take.spectrum) - length + 1))
        at = when.start + int(rng.integers(when.stop - when.start - length + 1))
        target = self.rest[row] if slot is None else self.sources[row, slot]
        gains = torch.as_tensor(gain).expand(target.shape[-1]).repeat_interleave(2)
        crop = torch.view_as_real(take.spectrum[start : start + length]).flatten(1)
        torch.view_as_real(target[at : at + length]).flatten(1).addcmul_(crop, gains)
        self.speaking[row, -1 if slot is None else slot, at : at + length] += take.speaking[start : start + length]

    def batch(self) -> Batch:
        parts = self.sources.real * 1, self.sources.imag * 1  # the fastest way to contiguous copies
        rest = self.rest.real, self.rest.imag
        real, imaginary = (part.sum(1).add_(extra) for part, extra in zip(parts, rest, strict=True))
        power = real.square().addcmul_(imaginary, imaginary).add_(1e-9)
        ideal = (parts[0] * real[:, None]).addcmul_(parts[1], imaginary[:, None]).div_(power[:, None]).clamp_(0, 1)
        voice_power = parts[0].square_().addcmul_(parts[1], parts[1])
        return Batch(power, ideal, voice_power, self.speaking[:, :-1], self.speaking.sum(1))
