"""The encoder's last step: shrink its prints along the directions in which rooms and microphones move them."""

import numpy as np
import torch
from torch import Tensor

from talkover.audio import RATE
from talkover.audio.rooms import simulated_room
from talkover.diarization.encoder import BANDS, SpeakerEncoder, mel_power
from talkover.separation.neural.mixtures import random_colour
from training.channel import replayed
from training.scenes import Sounds, crop

CLIPS, LENGTH = 1500, 3 * RATE
STRENGTH = 0.4


@torch.no_grad()
def scatter(encoder: SpeakerEncoder, sounds: Sounds, seed: int = 0) -> Tensor:
    """The second moments of the step from a clip's print to that of the same clip elsewhere."""
    rng = np.random.default_rng(seed)
    steps: list[Tensor] = []
    while len(steps) < CLIPS:
        if len(dry := crop(rng, sounds.audio[sounds.speaker(rng)], LENGTH)) == LENGTH:
            room = simulated_room(rng, rng.uniform(0.2, 0.9)) if rng.random() < 0.7 else None
            wet, noise = np.resize(replayed(dry, 1, room), LENGTH), np.resize(sounds.noise(rng, LENGTH), LENGTH)
            wet += noise * (wet.std() / noise.std() * 10 ** rng.uniform(-2, -0.8))
            mel = mel_power(torch.from_numpy(np.stack([dry, wet])))
            mel[1] *= random_colour(rng, BANDS, 4).square()
            here, elsewhere = encoder(mel)
            steps.append(elsewhere - here)
    return torch.stack(steps).T @ torch.stack(steps) / CLIPS


def shrinking(moments: Tensor, strength: float = STRENGTH) -> Tensor:
    spreads, axes = torch.linalg.eigh(moments)
    return axes * (1 + strength * spreads / spreads.mean()).rsqrt() @ axes.T


@torch.no_grad()
def steady(encoder: SpeakerEncoder, sounds: Sounds) -> None:
    """The change is linear, so it goes into the last layer."""
    matrix = shrinking(scatter(encoder, sounds))
    encoder.out.weight.copy_(matrix @ encoder.out.weight)
    encoder.out.bias.copy_(matrix @ encoder.out.bias)
