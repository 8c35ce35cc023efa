"""Train the mask network: python -m training.separator POOL RUN_FOLDER. The same command resumes."""

from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from typing import Annotated

import cyclopts
import torch
from torch import Tensor

from talkover.separation.neural.loss import MEL_WEIGHT, mixture_losses
from talkover.separation.neural.network import Shape
from talkover.separation.neural.optimiser import half_precision
from training.pool import read_pool
from training.recorded import fused
from training.run import Plan, Run
from training.scenes import Scenes
from training.sounds import Sounds
from training.validation import held_out_pairs, validate
from training.variants import NETWORKS

VOICES_IN_TURN = (2, 2, 2, 3, 2, 2, 2, 5)


@dataclass(frozen=True)
class Recipe(Plan):
    steps: int = 30_000
    batch: int = 96
    rate: float = 2e-3
    network: str = "cued"
    shape: Shape = field(default_factory=Shape)
    mel_weight: float = MEL_WEIGHT


def train(pool: Path, folder: Path, recipe: Annotated[Recipe, cyclopts.Parameter(name="*")] = Recipe()) -> None:
    torch.manual_seed(recipe.seed)
    device, speech = torch.device(recipe.device), read_pool(pool)
    network = NETWORKS[recipe.network](recipe.shape)
    run = Run(folder, network, recipe)
    scenes, pairs = Scenes(Sounds(speech, False, 4, device), recipe.shape.window), held_out_pairs(speech)
    estimated, losses = fused(network.forward, recipe.device), fused(mixture_losses, recipe.device)

    def loss(voices: int) -> Tensor:
        batch, cue_power, *_ = scenes.draw(max(2 * recipe.batch // voices, 1), voices)
        with half_precision(device):
            estimate = estimated(batch.power, network.cue(cue_power))
        if recipe.network != "blind":
            return losses(estimate, batch, recipe.mel_weight).mean()
        orders = permutations(zip(estimate.masks.unbind(1), estimate.activity.unbind(1), strict=True))
        stacked = ([torch.stack(parts, 1) for parts in zip(*order, strict=True)] for order in orders)
        tries = [losses(estimate._replace(masks=m, activity=a), batch, recipe.mel_weight) for m, a in stacked]
        return torch.stack(tries).amin(0).mean()

    kinds = [voices for voices in VOICES_IN_TURN if voices <= 3 or recipe.network != "blind"]
    run.train(loss, kinds, lambda: validate(network, None, pairs, device))


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    cyclopts.run(train)
