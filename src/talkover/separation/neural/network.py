"""The mask network: one trunk hears the mixture, then one branch a voice, steered by that voice's cue."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from talkover.audio import RATE
from talkover.separation.neural.layers import Block, Convolution, Exchange, Recall, normed

FLOOR = 1e-5  # 50 dB under the mean power of a chunk
BAND = 16  # bins in one sub-band of the refiner
PITCHES = 65 * 2 ** (torch.arange(96) / 36)  # Hz


@dataclass(frozen=True)
class Shape:
    window: int = 768
    width: int = 256
    trunk: tuple[int, ...] = (1, 2, 4, 8)  # each block's dilation
    branch: tuple[int, ...] = (1, 8, 2, 16, 4, 1)
    refiner: int = 48
    cue: int = 128

    @property
    def bins(self) -> int:
        return self.window // 2 + 1


class Estimate(NamedTuple):
    masks: Tensor  # (batch, voices, frames, bins); what they leave over is noise and strangers
    activity: Tensor  # (batch, voices, frames) logits
    crowd: Tensor  # (batch, frames, 2) logits: at least one voice, at least two


class Refiner(nn.Module):
    """Sharpens the masks below 4 kHz with layers that all sub-bands share, so it follows harmonics at any pitch."""

    def __init__(self, width: int, bins: int) -> None:
        super().__init__()
        self.bins = bins // 2 // BAND * BAND
        self.hear = Convolution(2 * BAND, width)
        self.guess = nn.Linear(2 * BAND, width, bias=False)
        self.place = nn.Parameter(torch.zeros(self.bins // BAND, width))
        self.context, self.out = Convolution(width, width, dim=2), nn.Linear(width, BAND)
        self.over_time = Convolution(width, width)
        for silent in (self.out.weight, *self.over_time.parameters()):
            nn.init.zeros_(silent)

    def _in_bands(self, *planes: Tensor) -> Tensor:
        return torch.cat([plane[..., : self.bins].unflatten(-1, (-1, BAND)) for plane in planes], -1)

    def forward(self, features: Tensor, logits: Tensor) -> Tensor:
        low = logits[..., : self.bins] / 3
        rivals = (low.sum(1, keepdim=True) - low) / max(low.shape[1] - 1, 1)
        heard = self.hear(self._in_bands(*features.chunk(2, -1))) + self.place.to(logits.dtype)
        x = F.relu(self.guess(self._in_bands(low, rivals)) + heard[:, None]).flatten(0, 1)
        x = F.relu(self.context(x))
        change = self.out(F.relu(x + self.over_time(x))).view_as(low)
        return logits + F.pad(change, (0, logits.shape[-1] - self.bins))


class Pitch(nn.Module):
    """Hears how strong each pitch is, through layers that all pitches share, and draws each voice's harmonics."""

    combs: Tensor
    templates: Tensor

    def __init__(self, width: int, bins: int) -> None:
        super().__init__()
        hz = torch.linspace(0, RATE / 2, bins)[:, None]
        ripples = torch.cos(2 * torch.pi * hz / PITCHES)
        self.register_buffer("combs", ripples * (hz > PITCHES / 2) * torch.exp(-hz / 1200) / 4, persistent=False)
        self.register_buffer("templates", (ripples * torch.exp(-hz / 2500)).T.contiguous(), persistent=False)
        self.over_time, self.over_pitch = Convolution(8, 32), Convolution(32, 32, dim=2)
        self.summary, self.sharpen = nn.Linear(4 * len(PITCHES), width), nn.Linear(32, 8)
        self.choose, self.depth = nn.Linear(width, len(PITCHES)), nn.Linear(width, 1)

    def hear(self, ripple: Tensor) -> tuple[Tensor, Tensor]:
        """A summary for the trunk, and each pitch's strength."""
        strengths = ripple @ self.combs
        x = F.relu(self.over_pitch(F.relu(self.over_time(strengths.unflatten(-1, (-1, 8))))))
        return self.summary(x.flatten(2)), strengths + self.sharpen(x).flatten(2)

    def harmonics(self, voices: Tensor, strengths: Tensor) -> Tensor:
        chances = (self.choose(voices) + strengths[:, None]).softmax(-1)
        return (chances * (1.5 + self.depth(voices))) @ self.templates


def _rectified(*widths: int) -> nn.Module:
    return nn.Sequential(*(nn.Sequential(nn.Linear(*sides), nn.ReLU()) for sides in pairwise(widths)))


class MaskNetwork(nn.Module):
    smoothing: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width, bins = shape, shape.width, shape.bins
        near = ((torch.arange(bins)[:, None] - torch.arange(bins)).abs() <= shape.window // 70).float()
        self.register_buffer("smoothing", near / near.sum(0), persistent=False)
        self.cue_frames = _rectified(2 * bins, width, width, 2 * width)
        self.cue_out = nn.Sequential(_rectified(2 * width, width), nn.Linear(width, shape.cue))
        self.steer = nn.Linear(shape.cue, 2 * width * len(shape.branch))
        self.first, self.pitch = nn.Linear(2 * bins, width), Pitch(width, bins)
        self.trunk = nn.ModuleList(Block(width, dilation) for dilation in shape.trunk)
        self.branch = nn.ModuleList(Block(width, dilation) for dilation in shape.branch)
        self.exchanges = nn.ModuleList(Exchange(width) for _ in shape.branch[1::2])
        self.recalls = nn.ModuleList(Recall(width) for _ in shape.branch[2::2])
        self.mask, self.activity, self.crowd = nn.Linear(width, bins), nn.Linear(width, 1), nn.Linear(width, 2)
        self.refiner = Refiner(shape.refiner, bins)

    def features(self, power: Tensor) -> Tensor:
        """Log power, whatever the level, beside the same less its mean over nearby bins, which bares the harmonics."""
        log = (power / (power.mean((-2, -1), keepdim=True) + 1e-20)).add_(FLOOR).log_().add_(5).div_(4)
        smooth = log @ self.smoothing
        log = log.to(smooth.dtype)
        return torch.cat([log, (log - smooth) * 2], -1)

    def cue(self, power: Tensor) -> Tensor:
        """Sum up frames of one voice, (..., frames, bins), in any order."""
        return normed(self.cue_out(normed(self.cue_frames(self.features(power)).mean(-2))))

    def hear(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """What the trunk makes of the mixture, and each pitch's strength."""
        summary, strengths = self.pitch.hear(features.chunk(2, -1)[1])
        heard = self.first(features) + summary
        for block in self.trunk:
            heard = block(heard)
        return heard, strengths

    def follow(self, heard: Tensor, cues: Tensor) -> Tensor:
        """What each voice's branch makes of the trunk's output: (batch, voices, frames, width)."""
        voices = cues.shape[1]
        x = heard.repeat_interleave(voices, 0)
        steers = self.steer(cues.flatten(0, 1)).chunk(len(self.branch), -1)
        for n, (block, steer) in enumerate(zip(self.branch, steers, strict=True)):
            if n % 2:
                x = self.exchanges[n // 2](x, voices)
            elif n:
                x = self.recalls[n // 2 - 1](x)
            x = block(x, steer)
        return normed(x).unflatten(0, (-1, voices))

    def forward(self, power: Tensor, cues: Tensor) -> Estimate:
        """`power` is (batch, frames, bins) and `cues` is (batch, voices, cue)."""
        features = self.features(power)
        heard, strengths = self.hear(features)
        x = self.follow(heard, cues)
        logits = self.refiner(features, self.mask(x) + self.pitch.harmonics(x, strengths))
        odds = logits.clamp(-20, 20).float().exp()
        masks = odds * (0.1 + odds.sum(1, keepdim=True)).reciprocal()
        return Estimate(masks, self.activity(x)[..., 0].float(), self.crowd(normed(heard)).float())
