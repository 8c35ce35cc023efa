"""What a throat, a microphone and a line do to a spectrum. Each gives gains for its amplitudes."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from talkover.audio import RATE
from training.sounds import Sounds

ENVELOPE_HZ = 300


def gain_of(db: Tensor) -> Tensor:
    return (db * (math.log(10) / 20)).exp()


def faint(sounds: Sounds, count: int, chance: float, least_db_down: float, most_db_down: float) -> Tensor:
    """(count, 1, 1): the gain of something that is at times in the background, and otherwise absent."""
    return sounds.sometimes(chance, count, 1, 1) * gain_of(-sounds.uniform(least_db_down, most_db_down, count, 1, 1))


def colour(sounds: Sounds, count: int, bins: int, spread_db: float, points: int = 9) -> Tensor:
    """(count, bins): smooth curves, as other microphones would give."""
    place = torch.linspace(0, 1, bins, device=sounds.device).sqrt() * (points - 1)
    hats = (1 - (place - torch.arange(points, device=sounds.device)[:, None]).abs()).clamp_min(0)
    curves = sounds.normal(spread_db, count, points) @ hats
    return gain_of(curves - curves[:, : bins // 8].mean(1, keepdim=True))


def band(sounds: Sounds, count: int, bins: int, telephone: float = 0.08) -> Tensor:
    """(count, bins): mostly full band, sometimes a telephone line or a low sampling rate."""
    hz, draw = torch.linspace(1, RATE / 2, bins, device=sounds.device), sounds.uniform(0, 1, count, 1)
    low = sounds.uniform(150, 320, count, 1) * (draw < telephone)
    high = torch.where(draw < telephone, sounds.uniform(3300, 3800, count, 1), sounds.uniform(3700, 7800, count, 1))
    return ((1 + (low / hz) ** 8) * (1 + (hz / high) ** 50 * (draw < telephone + 0.08))).rsqrt()


def moved_formants(power: Tensor, ratio: Tensor) -> Tensor:
    """Gains for `power`, (count, frames, bins), that move its envelope by `ratio` and leave its pitch."""
    hz = torch.linspace(0, RATE / 2, power.shape[-1], device=power.device)
    near = (1 - (hz[:, None] - hz).abs() / ENVELOPE_HZ).clamp_min(0)
    envelope = (power @ (near / near.sum(0)) + 1e-6 * power.mean((1, 2), keepdim=True) + 1e-20).log()
    grid = F.pad((hz / ratio[:, None] * (4 / RATE) - 1)[:, None, :, None], (0, 1))
    moved = F.grid_sample(envelope[:, :, None], grid, padding_mode="border", align_corners=True)[:, :, 0]
    return ((moved - envelope).clamp(-3, 3) / 2).exp()
