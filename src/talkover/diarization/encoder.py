"""The speaker encoder: speech in, a point on a sphere out, near for the same person."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from talkover.separation.neural.layers import Block, normed
from talkover.separation.neural.spectra import mel_filters, power_of, stft

WINDOW = 512
BANDS = 80
SIZE = 160
WIDTH = 176
DILATIONS = (1, 2, 3, 1, 4, 2)


def mel_power(samples: Tensor) -> Tensor:
    """(..., frames, BANDS)"""
    return power_of(stft(samples, WINDOW)) @ mel_filters(WINDOW // 2 + 1, BANDS, 40, 7600).to(samples.device)


class SpeakerEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(4 * BANDS, WIDTH)
        self.blocks = nn.ModuleList(Block(WIDTH, dilation) for dilation in DILATIONS)
        self.traits, self.salience = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(WIDTH, 4)
        self.out = nn.Linear(4 * WIDTH, SIZE)

    def forward(self, mel: Tensor) -> Tensor:
        """`mel` is (batch, frames, BANDS), at any level. The result has unit length."""
        mel = mel[:, : mel.shape[1] // 2 * 2]
        log = ((mel / (mel.mean((1, 2), keepdim=True) + 1e-20) + 1e-4).log() + 4) / 3
        # Less its mean over time, the spectrum is the same on any microphone.
        x = self.first(torch.cat([log, log - log.mean(1, keepdim=True)], -1).reshape(len(mel), -1, 4 * BANDS))
        for block in self.blocks:
            x = block(x)
        x = normed(x)
        traits = F.relu(self.traits(x)).unflatten(-1, (4, -1)).float()
        weights = self.salience(x).float().softmax(1)[..., None]
        mean = (weights * traits).sum(1)
        spread = ((weights * traits.square()).sum(1) - mean.square()).clamp_min(1e-4).sqrt()
        return F.normalize(self.out(normed(torch.cat([mean, spread], -1).flatten(1))).float(), dim=-1)
