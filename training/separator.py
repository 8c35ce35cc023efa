"""Train the mask network: python -m training.separator POOL RUN_FOLDER. The same command resumes.

Under `torchrun --nproc-per-node N`, each process draws a batch of its own, and their gradients are averaged.
Races, which end by `--cpu-seconds`, need a single process.
"""

from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path
from typing import Annotated, cast

import cyclopts
import numpy as np
import torch
from torch import Tensor

from talkover.separation.neural.loss import MEL_WEIGHT, mixture_losses
from talkover.separation.neural.mixtures import Batch
from talkover.separation.neural.network import MaskNetwork, Shape
from talkover.separation.neural.optimiser import half_precision
from talkover.weights import read_weights
from training.pool import read_pool
from training.run import Run
from training.scenes import Scenes, Sounds
from training.team import TeamOptimiser, rank
from training.validation import held_out_pairs, validate
from training.variants import NETWORKS

VOICES_IN_TURN = [2, 2, 2, 3, 2, 2, 2, 2, 2, 2, 2, 3, 2, 2, 2, 1]


@dataclass(frozen=True)
class Recipe:
    network: str = "cued"
    shape: Shape = field(default_factory=Shape)
    steps: int = 20_000
    cpu_seconds: float | None = None
    batch: int = 12
    rate: float = 1.5e-3
    decay: float = 0.08
    muon: bool = True
    whiten: bool = True
    bf16: bool = True
    mel_weight: float = MEL_WEIGHT
    start_from: Path | None = None
    seed: int = 0
    report_every: int = 500
    device: str = "cuda" if torch.cuda.is_available() else "cpu"


def train(pool: Path, folder: Path, recipe: Annotated[Recipe, cyclopts.Parameter(name="*")] = Recipe()) -> None:
    torch.manual_seed(recipe.seed)
    device, speech = torch.device(recipe.device), read_pool(pool)
    network = NETWORKS[recipe.network](recipe.shape).to(device)
    if recipe.start_from:
        network.load_state_dict(read_weights(recipe.start_from))
    run = Run(folder, network, TeamOptimiser(list(network.parameters()), recipe.decay, recipe.muon))
    sounds, pairs = Sounds(speech, held_out=False, least_seconds=4), held_out_pairs(speech)
    losses: list[float] = []

    def loss_of(batch: Batch, cue_frames: Tensor) -> Tensor:
        precision = half_precision(device) if recipe.bf16 else torch.autocast(device.type, enabled=False)
        with precision, run.optimiser.watching(run.step) if recipe.whiten else nullcontext():
            estimate = network(batch.power, network.cue(cue_frames))
        if recipe.network != "blind":
            return mixture_losses(estimate, batch, recipe.mel_weight).mean()
        orders = map(list, permutations(range(cue_frames.shape[1])))
        tries = [estimate._replace(masks=estimate.masks[:, n], activity=estimate.activity[:, n]) for n in orders]
        return torch.stack([mixture_losses(one, batch, recipe.mel_weight) for one in tries]).amin(0).mean()

    def report() -> dict[str, float]:
        with half_precision(device):
            figures = {"loss": round(float(np.mean(losses[-200:])), 3), **validate(network, pairs, device)}
            if recipe.cpu_seconds:
                figures["si_sdr_averaged"] = validate(cast(MaskNetwork, run.average.module), pairs, device)["si_sdr"]
        return figures

    for share in run.rates(recipe.steps, recipe.cpu_seconds, recipe.report_every, report):
        if not losses or run.step % recipe.report_every == 0:  # so that a resumed run sees the same mixtures
            scenes = Scenes(sounds, recipe.shape.window, recipe.seed * 10**7 + run.step + rank())
        batch, cue_frames = scenes.draw(recipe.batch, VOICES_IN_TURN[run.step % len(VOICES_IN_TURN)])
        loss = loss_of(batch.to(device), cue_frames.to(device))
        run.optimiser.step(loss, share * recipe.rate)
        losses.append(loss.item())


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    if torch.distributed.is_torchelastic_launched():
        torch.distributed.init_process_group("gloo")
    cyclopts.run(train)
