"""Where two or more people speak. A small network corrects the separator's trunk, which takes music for a voice."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from talkover.audio import Samples
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization.frames import judged
from talkover.progress import Progress
from talkover.separation.neural.chunks import in_chunks
from talkover.separation.neural.layers import Block, normed
from talkover.separation.neural.network import MaskNetwork, Shape
from talkover.separation.neural.optimiser import half_precision
from talkover.separation.neural.separator import ACTIVITY_OVERLAP, shipped_network
from talkover.separation.neural.spectra import power_of, stft
from talkover.weights import with_weights

WIDTH, DILATIONS = 96, (2, 8, 16, 32, 4)
BANDS, BAND = 6, 32  # bins
LASTING_FRAMES = (0, 2, 5, 10, 20)


class CrowdNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(Shape.width + BANDS * len(LASTING_FRAMES) + 1, WIDTH)
        self.blocks = nn.Sequential(*(Block(WIDTH, dilation) for dilation in DILATIONS))
        self.out = nn.Linear(WIDTH, 1)
        nn.init.zeros_(self.out.weight)

    def forward(self, separator: MaskNetwork, power: Tensor) -> Tensor:
        """Log odds of a second voice, (batch, frames), for `power` of (batch, frames, bins)."""
        with torch.no_grad():
            features = separator.features(power)
            heard = normed(separator.hear(features)[0])
            guess = separator.crowd(heard)[..., 1:]
        x = self.blocks(self.first(torch.cat([heard, _lasting(features.chunk(2, -1)[1]), guess], -1)))
        return (guess + self.out(normed(x)))[..., 0].float()


def _lasting(ripple: Tensor) -> Tensor:
    """How much of each band's harmonics stays in place over each stretch of time. A note does, and a voice glides."""
    peaks = ripple[..., : BANDS * BAND].relu().unflatten(-1, (BANDS, BAND))
    stayed = (peaks.minimum(peaks.roll(frames, 1)).minimum(peaks.roll(frames // 2, 1)) for frames in LASTING_FRAMES)
    return 6 * torch.cat([part.mean(-1) for part in stayed], -1)


@torch.no_grad()
def crowd_chances(track: Track, speech: Sequence[Span], device: torch.device, progress: Progress) -> Samples:
    """The chance, in each frame, that two or more speak."""
    separator, network = shipped_network(device), with_weights(CrowdNetwork(), "crowd").to(device)

    def chances(power: Tensor) -> Tensor:
        with half_precision(device):
            return network(separator, power)[..., None].sigmoid()

    def judge(samples: Samples) -> Samples:
        power = power_of(stft(torch.tensor(samples, device=device), separator.shape.window))
        return in_chunks(chances, power, ACTIVITY_OVERLAP).cpu().numpy()

    return judged(judge, 1, track, speech, "Finding overlaps", progress)[:, 0]
