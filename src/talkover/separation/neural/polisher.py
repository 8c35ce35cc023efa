"""The polisher: it corrects the mask network's masks, in level and in phase. It is told nobody's voice."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from talkover.separation.neural.layers import Block, Convolution, Exchange, normed, silent_at_first
from talkover.separation.neural.network import FLOOR
from talkover.separation.neural.spectra import HOP, consistent, power_of

WIDTH = 96
REGIONS = ((16, 8), (4, 16), (4, 48))  # bands, and bins in each: narrow where harmonics stand apart
BANDS = sum(bands for bands, _ in REGIONS)
DILATIONS, WHOLE_DILATIONS = (1, 2, 4, 8, 1), (2, 8, 16)
WHOLE_WIDTH, SQUEEZED = 256, 16
PLANES = 10
FAINT = 1e-3  # of the mean power; the phase of a fainter bin says little


class BandStep(nn.Module):
    """A residual step that all bands share. Squaring lets it multiply its inputs, which phases call for."""

    def __init__(self, reach: int, dim: int) -> None:
        super().__init__()
        self.context, self.out = Convolution(WIDTH, WIDTH, reach, dim), silent_at_first(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.out(F.relu(self.context(normed(x))).square())


class WholeStep(nn.Module):
    """A residual step over all bands at once, since a voice's harmonics start, stop and glide together."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.squeeze, self.gather = nn.Linear(WIDTH, SQUEEZED), nn.Linear(BANDS * SQUEEZED, WHOLE_WIDTH)
        self.block, self.spread = Block(WHOLE_WIDTH, dilation), nn.Linear(WHOLE_WIDTH, BANDS * SQUEEZED)
        self.out = silent_at_first(SQUEEZED, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        whole = self.block(self.gather(self.squeeze(normed(x)).flatten(2)))
        return x + self.out(self.spread(normed(whole)).unflatten(2, (BANDS, SQUEEZED)))


class Corrections(nn.Module):
    """The polisher's layers. They hold no complex number, so that they can be compiled."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.ModuleList(nn.Linear(PLANES * bins, WIDTH) for _, bins in REGIONS)
        self.place = nn.Parameter(torch.zeros(BANDS, WIDTH))
        self.over_time = nn.ModuleList(BandStep(dilation, dim=1) for dilation in DILATIONS)
        self.over_bands = nn.ModuleList(BandStep(1, dim=2) for _ in DILATIONS)
        self.wholes = nn.ModuleList(map(WholeStep, WHOLE_DILATIONS))
        self.exchanges = nn.ModuleList(Exchange(WIDTH) for _ in WHOLE_DILATIONS)
        self.last = nn.ModuleList(silent_at_first(WIDTH, 3 * bins) for _, bins in REGIONS)

    def forward(self, mixture: Tensor, masks: Tensor, estimates: Tensor) -> Tensor:
        """Complex numbers are pairs in the last axis."""
        regions = _planes(mixture, masks, estimates)[:, :, :-1].split([bands * bins for bands, bins in REGIONS], 2)
        inputs = (region.unflatten(2, shape).flatten(3) for region, shape in zip(regions, REGIONS, strict=True))
        x = torch.cat([first(part) for first, part in zip(self.first, inputs, strict=True)], 2)
        x = x + self.place.to(x.dtype)
        for n, (over_time, over_bands) in enumerate(zip(self.over_time, self.over_bands, strict=True)):
            x = over_bands(over_time(x))
            if 0 < n <= len(self.wholes):
                x = self.wholes[n - 1](self.exchanges[n - 1](x, masks.shape[1]))
        parts = normed(x).split([bands for bands, _ in REGIONS], 2)
        found = torch.cat([last(part).flatten(2) for last, part in zip(self.last, parts, strict=True)], 2)
        odds, along, across = F.pad(found.float(), (0, 3)).view(*masks.shape, 3).unbind(-1)
        return (masks.logit(1e-4) + odds).sigmoid()[..., None] * torch.stack([1 + along / 2, across / 2], -1)


class Polisher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.corrections = Corrections()

    def forward(self, spectrum: Tensor, masks: Tensor) -> Tensor:
        """Complex masks, shaped as `masks`: (batch, voices, frames, bins). `spectrum` is (batch, frames, bins)."""
        mixture = spectrum[:, None] * (power_of(spectrum).mean((1, 2)) + 1e-20).rsqrt().view(-1, 1, 1, 1)
        mixture, estimates = (torch.view_as_real(z.contiguous()) for z in (mixture, consistent(masks * mixture)))
        return torch.view_as_complex(self.corrections(mixture, masks.contiguous(), estimates))


def _planes(mixture: Tensor, masks: Tensor, estimates: Tensor) -> Tensor:
    """What is known of each bin, with phases only as differences: (batch * voices, frames, bins, PLANES)."""
    bins, power = masks.shape[-1], mixture.square().sum(-1)
    turn = torch.arange(bins, device=masks.device) * (torch.pi * HOP / (bins - 1))  # of a bin's own tone, each frame
    phase = mixture * (power + FAINT).rsqrt()[..., None]
    glide = _over(_over(phase, phase.roll(1, 2)), torch.stack([turn.cos(), turn.sin()], -1))
    delay = _over(phase, phase.roll(1, 3))
    # Masked spectra belong to no sound. How the nearest sound differs from them hints at each voice's phase.
    along, across = (_over(estimates, mixture) / (power + FLOOR)[..., None]).unbind(-1)
    levels = [((part + FLOOR).log() + 5) / 4 for part in (power, estimates.square().sum(-1))]
    shares = [2 * masks - 1, 2 * (masks.sum(1, keepdim=True) - masks) - 1]
    planes = [*levels, *shares, *glide.unbind(-1), *delay.unbind(-1), (4 * (along - masks)).tanh(), (4 * across).tanh()]
    return torch.stack(torch.broadcast_tensors(*planes), -1).flatten(0, 1)


def _over(a: Tensor, b: Tensor) -> Tensor:
    """`a` times the conjugate of `b`."""
    (a_real, a_imaginary), (b_real, b_imaginary) = a.unbind(-1), b.unbind(-1)
    return torch.stack([a_real * b_real + a_imaginary * b_imaginary, a_imaginary * b_real - a_real * b_imaginary], -1)
