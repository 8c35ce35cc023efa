"""The speaker encoder: speech in, a point on a sphere out, near for the same person."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from talkover.separation.neural.layers import Block, normed
from talkover.separation.neural.spectra import mel_filters, power_of, stft

WINDOW = 512
BANDS = 80
SIZE = 160
WIDTH = 224
CHANNELS = (32, 48)
DILATIONS = (1, 2, 3, 1, 4, 2)


def in_bands(power: Tensor) -> Tensor:
    return power @ mel_filters(WINDOW // 2 + 1, BANDS, power.device, 40, 7600)


def mel_power(samples: Tensor) -> Tensor:
    """(..., frames, BANDS)"""
    return in_bands(power_of(stft(samples, WINDOW)))


def _filtered(inputs: int, outputs: int, stride: tuple[int, int] = (1, 1)) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs))


class Patterns(nn.Module):
    """Halves the bands, and finds small shapes in the spectrogram wherever they lie."""

    def __init__(self, inputs: int, outputs: int, frames_at_once: int = 1) -> None:
        super().__init__()
        self.shrink = _filtered(inputs, outputs, (frames_at_once, 2))
        self.step = nn.Sequential(_filtered(outputs, outputs), nn.ReLU(), _filtered(outputs, outputs))

    def forward(self, x: Tensor) -> Tensor:
        x = F.relu(self.shrink(x))
        return F.relu(x + self.step(x))


class SpeakerEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        few, many = CHANNELS
        last = _filtered(many, many, (1, 2))
        self.patterns = nn.Sequential(Patterns(2, few, 2), Patterns(few, many), last, nn.ReLU())
        self.first = nn.Linear(many * BANDS // 8, WIDTH)
        self.blocks = nn.ModuleList(Block(WIDTH, dilation) for dilation in DILATIONS)
        self.traits, self.salience = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(WIDTH, 4)
        self.out = nn.Linear(4 * WIDTH, SIZE)

    def forward(self, mel: Tensor) -> Tensor:
        """`mel` is (batch, frames, BANDS), at any level. The result has unit length."""
        log = ((mel / (mel.mean((1, 2), keepdim=True) + 1e-20) + 1e-4).log() + 4) / 3
        # Less its mean over time, the spectrum is the same on any microphone.
        planes = torch.stack([log, log - log.mean(1, keepdim=True)], -1).movedim(3, 1)
        x = self.first(self.patterns(planes).movedim(1, 3).flatten(2))
        for block in self.blocks:
            x = block(x)
        x = normed(x)
        traits = F.relu(self.traits(x)).unflatten(-1, (4, -1)).float()
        weights = self.salience(x).float().softmax(1)[..., None]
        mean = (weights * traits).sum(1)
        spread = ((weights * traits.square()).sum(1) - mean.square()).clamp_min(1e-4).sqrt()
        return F.normalize(self.out(normed(torch.cat([mean, spread], -1).flatten(1))).float(), dim=-1)
