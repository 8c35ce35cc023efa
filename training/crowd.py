"""Train the crowd network on the shipped separator: python -m training.crowd POOL RUN_FOLDER. It resumes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cyclopts
import torch
import torch.nn.functional as F
from torch import Tensor

from talkover.diarization.crowd import CrowdNetwork
from talkover.separation.neural.layers import normed
from talkover.separation.neural.optimiser import half_precision
from talkover.separation.neural.separator import shipped_network
from training.pool import read_pool
from training.run import Plan, Run
from training.scenes import Scenes
from training.sounds import Sounds

HELD_OUT_BATCHES = 8
PRESENCE = (0.55, 0.12)  # of each voice: throughout, and not at all


@dataclass(frozen=True)
class Recipe(Plan):
    steps: int = 6000
    batch: int = 48
    rate: float = 3e-3


def train(pool: Path, folder: Path, recipe: Annotated[Recipe, cyclopts.Parameter(name="*")] = Recipe()) -> None:
    torch.manual_seed(recipe.seed)
    device, speech = torch.device(recipe.device), read_pool(pool)
    separator, network = shipped_network(device), CrowdNetwork()
    run = Run(folder, network, recipe)
    known, unheard = (Scenes(Sounds(speech, held_out, 4, device), separator.shape.window) for held_out in (False, True))

    def lesson(scenes: Scenes) -> tuple[Tensor, Tensor]:
        batch = scenes.draw(recipe.batch, 2, PRESENCE).batch
        return batch.power, (batch.crowd >= 2).float()

    powers, truth = map(torch.cat, zip(*(lesson(unheard) for _ in range(HELD_OUT_BATCHES)), strict=True))

    def loss(_: int) -> Tensor:
        power, crowded = lesson(known)
        with half_precision(device):
            odds = network(separator, power)
        return F.binary_cross_entropy_with_logits(odds, crowded)

    def report() -> dict[str, float]:
        trunks = separator.crowd(normed(separator.hear(separator.features(powers))[0]))[..., 1]
        sides = {"wrong": network(separator, powers), "trunk_wrong": trunks}
        return {name: round(((odds > 0) != truth).float().mean().item(), 4) for name, odds in sides.items()}

    run.train(loss, [2], report)


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    cyclopts.run(train)
