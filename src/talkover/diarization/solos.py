"""Find the stretches where one person talks alone, before anyone is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor

from talkover.audio import RATE, Samples
from talkover.audio.spans import Span, runs
from talkover.audio.track import Track
from talkover.diarization.frames import flags_of, judged
from talkover.diarization.prints import prints_of, windows_in
from talkover.progress import Progress, tracked
from talkover.separation.neural.chunks import in_chunks
from talkover.separation.neural.optimiser import half_precision
from talkover.separation.neural.separator import shipped_network
from talkover.separation.neural.spectra import HOP, power_of, stft

CROWDED = 0.4  # a higher chance of a second voice rules a moment out
SMOOTH_FRAMES = 31
SHORTEST = RATE


@dataclass(frozen=True)
class Solos:
    windows: list[Span]
    prints: Samples  # (windows, size)


def find_solos(track: Track, speech: Sequence[Span], device: torch.device, progress: Progress) -> Solos:
    if not speech:
        return Solos([], prints_of([]))
    chances = uniform_filter1d(crowd_chances(track, speech, device, progress), SMOOTH_FRAMES)
    speaking = flags_of(speech, track.length)
    # Echo and noise raise every chance, so the line moves up with them.
    low, high = np.quantile(chances[speaking], [0.1, 0.9])
    alone = runs(speaking & (chances < max(CROWDED, (low + high) / 2 - 0.05)), HOP)
    windows = windows_in([span.widened(0, track.length) for span in alone if span.length >= SHORTEST] or speech)
    return Solos(windows, prints_of(map(track.read, tracked(windows, "Comparing voices", progress))))


@torch.no_grad()
def crowd_chances(track: Track, speech: Sequence[Span], device: torch.device, progress: Progress) -> Samples:
    """The chance, in each frame, that two or more speak."""
    network = shipped_network(device)

    def chances(power: Tensor) -> list[Tensor]:
        with half_precision(device):
            return [network.crowd(network.hear(network.features(power))[0])[..., 1:].float().sigmoid()]

    def judge(samples: Samples) -> Samples:
        power = power_of(stft(torch.tensor(samples, device=device), network.shape.window))
        return in_chunks(chances, power)[0].cpu().numpy()

    return judged(judge, 1, track, speech, "Finding overlaps", progress)[:, 0]
