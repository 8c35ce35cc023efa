"""Adapt the shipped network to the voices at hand, on mixtures of their own speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.signal import resample_poly
from torch import Tensor, nn

from talkover.audio import RATE, Samples
from talkover.progress import Progress, tracked
from talkover.separation.neural.loss import mixture_losses
from talkover.separation.neural.mixtures import Batch, Mixer, Take, random_colour, random_presence
from talkover.separation.neural.network import MaskNetwork
from talkover.separation.neural.optimiser import Optimiser, half_precision
from talkover.separation.neural.spectra import stft

FRAMES = 128
TAKE_SECONDS = 8
ENOUGH_SECONDS = 240  # a voice with less is also replayed at other speeds, up to this much
SPEEDS = (100, 97, 103, 94, 106, 98, 102, 92, 108)  # per cent
WARM_UP_STEPS, COOL_DOWN = 5, 0.8
# How often each slot's voice speaks throughout, and how often not at all. Three at once are rare in life.
PRESENCE = ((0.85, 0.0), (0.72, 0.15), (0.05, 0.88))


@dataclass(frozen=True)
class Lesson:
    steps: int
    rate: float
    batch: int = 8
    colour_db: float = 1.0
    mel_weight: float = 0.5


def adapt(network: MaskNetwork, cues: Tensor, speech: Sequence[Samples], lesson: Lesson, progress: Progress) -> Tensor:
    """Change `network` in place, and return better cues. `speech` holds each voice alone."""
    rng, device = np.random.default_rng(0), cues.device
    takes = [list(_replayed(samples, network.shape.window)) for samples in speech]
    learnt = nn.Parameter(cues.clone())
    for part in (network.first, network.pitch, network.trunk, network.crowd):
        part.requires_grad_(False)  # they serve all voices alike, and their time is better spent on more steps
    optimiser = Optimiser([learnt, *(weight for weight in network.parameters() if weight.requires_grad)])
    for step in tracked(range(lesson.steps), "Learning the voices", progress):
        batch, casts = _practice(rng, takes, 3 if len(takes) > 2 and step % 3 == 0 else 2, lesson)
        batch = batch.to(device)
        with half_precision(device):
            estimate = network(batch.power, learnt[casts])
        share = min((step + 1) / WARM_UP_STEPS, 1, (1 - step / lesson.steps) / COOL_DOWN)
        optimiser.step(mixture_losses(estimate, batch, lesson.mel_weight).mean(), share * lesson.rate)
    return learnt.detach()


def _replayed(samples: Samples, window: int) -> Iterator[Take]:
    for speed in SPEEDS[: max(ENOUGH_SECONDS * RATE // len(samples), 1)]:
        replayed = resample_poly(samples, 100, speed).astype(np.float32)
        for piece in np.array_split(replayed, max(len(replayed) // (TAKE_SECONDS * RATE), 1)):
            yield Take.of(stft(torch.from_numpy(piece), window).contiguous())


def _practice(rng: np.random.Generator, takes: list[list[Take]], voices: int, lesson: Lesson) -> tuple[Batch, Tensor]:
    """A batch of mixtures, and which voices each holds."""
    bins = takes[0][0].spectrum.shape[1]
    mixer = Mixer(lesson.batch, voices, FRAMES, bins)
    casts = np.stack([rng.permutation(len(takes))[:voices] for _ in range(lesson.batch)])
    for row, cast in enumerate(casts):
        for slot, voice in enumerate(cast):
            take = takes[voice][rng.integers(len(takes[voice]))]
            gain = random_colour(rng, bins, lesson.colour_db) * 10 ** (rng.uniform(-6, 6) / 20)
            mixer.add(rng, row, slot, take, random_presence(rng, FRAMES, *PRESENCE[slot]), gain)
    return mixer.batch(), torch.from_numpy(casts)
