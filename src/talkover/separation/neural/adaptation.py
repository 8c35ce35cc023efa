"""Adapt the shipped network to the voices at hand, on mixtures of their own speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.signal import resample_poly
from torch import Tensor, nn

from talkover.audio import RATE, Samples
from talkover.progress import Progress, tracked
from talkover.separation.neural.chunks import CHUNK
from talkover.separation.neural.loss import mixture_losses
from talkover.separation.neural.mixtures import Batch, Mixer, Take, random_colour, random_levels, random_presence
from talkover.separation.neural.network import MaskNetwork
from talkover.separation.neural.optimiser import Optimiser, half_precision
from talkover.separation.neural.spectra import stft

BATCH, FRAMES = 4, CHUNK
TAKE_SECONDS = 8
ENOUGH_SECONDS = 240  # a voice with less is replayed more than once, up to this much
SPEEDS = (100, 97, 103, 94, 106, 98, 102, 92, 108)  # per cent
FEWEST_SPEEDS = 3
WARM_UP_STEPS, COOL_DOWN = 5, 0.8
# How often each slot's voice speaks throughout, and how often not at all. Three at once are rare in life.
PRESENCE = ((0.85, 0.0), (0.72, 0.15), (0.05, 0.88))


@dataclass(frozen=True)
class Lesson:
    steps: int
    rate: float
    colour_db: float
    speeds: tuple[int, ...] = SPEEDS


def adapt(network: MaskNetwork, cues: Tensor, speech: Sequence[Samples], lesson: Lesson, progress: Progress) -> Tensor:
    """Change `network` in place, and return better cues. `speech` holds each voice alone."""
    rng, device = np.random.default_rng(0), cues.device
    takes = [list(_replayed(samples, network.shape.window, lesson.speeds)) for samples in speech]
    learnt = nn.Parameter(cues.clone())
    optimiser = Optimiser([learnt, *network.parameters()])
    for step in tracked(range(lesson.steps), "Learning the voices", progress):
        batch, casts = _practice(rng, takes, 3 if len(takes) > 2 and step % 3 == 0 else 2, lesson)
        batch = batch.to(device)
        with half_precision(device), optimiser.watching(step):
            estimate = network(batch.power, learnt[casts])
        share = min((step + 1) / WARM_UP_STEPS, 1, (1 - step / lesson.steps) / COOL_DOWN)
        optimiser.step(mixture_losses(estimate, batch).mean(), share * lesson.rate)
    return learnt.detach()


def _replayed(samples: Samples, window: int, speeds: Sequence[int]) -> Iterator[Take]:
    """At several speeds, since nobody keeps one pitch from day to day."""
    copies = min(max(ENOUGH_SECONDS * RATE // len(samples), 1), len(speeds))
    speeds = speeds[: max(copies, FEWEST_SPEEDS)]
    for n, piece in enumerate(np.array_split(samples, max(len(samples) // (TAKE_SECONDS * RATE), 1))):
        for copy in range(copies):
            replayed = resample_poly(piece, 100, speeds[(n + copy) % len(speeds)]).astype(np.float32)
            yield Take.of(stft(torch.from_numpy(replayed), window).contiguous())


def _practice(rng: np.random.Generator, takes: list[list[Take]], voices: int, lesson: Lesson) -> tuple[Batch, Tensor]:
    """A batch of mixtures, and which voices each holds."""
    bins = takes[0][0].spectrum.shape[1]
    mixer = Mixer(BATCH, voices, FRAMES, bins)
    casts = np.stack([rng.permutation(len(takes))[:voices] for _ in range(BATCH)])
    for row, cast in enumerate(casts):
        for slot, (voice, level) in enumerate(zip(cast, random_levels(rng, voices), strict=True)):
            take = takes[voice][rng.integers(len(takes[voice]))]
            gain = random_colour(rng, bins, lesson.colour_db) * level
            mixer.add(rng, row, slot, take, random_presence(rng, FRAMES, *PRESENCE[slot]), gain)
    return mixer.batch(), torch.from_numpy(casts)
