"""Train the crowd network on the shipped separator: python -m training.crowd POOL RUN_FOLDER. It resumes."""

from pathlib import Path

import cyclopts
import torch
import torch.nn.functional as F
from torch import Tensor

from talkover.diarization.crowd import CrowdNetwork
from talkover.separation.neural.optimiser import Optimiser, half_precision
from talkover.separation.neural.separator import shipped_network
from talkover.weights import read_weights
from training.pool import read_pool
from training.run import Run
from training.scenes import Scenes, Sounds

BATCH, HELD_OUT_BATCHES, REPORT_EVERY = 16, 20, 500
PRESENCE = (0.55, 0.12)  # of each voice: throughout, and not at all


def train(
    pool: Path,
    folder: Path,
    steps: int = 4000,
    rate: float = 4e-3,
    start_from: Path | None = None,
    seed: int = 0,
    device: str = "cuda" if torch.cuda.is_available() else "cpu",
) -> None:
    torch.manual_seed(seed)
    on, speech = torch.device(device), read_pool(pool)
    separator, network = shipped_network(on), CrowdNetwork().to(on)
    if start_from:
        network.load_state_dict(read_weights(start_from))
    run = Run(folder, network, Optimiser(list(network.parameters()), decay=0.05))
    sounds, window = Sounds(speech, held_out=False, least_seconds=4), separator.shape.window
    unheard = Scenes(Sounds(speech, held_out=True, least_seconds=4), window, 0)

    def lesson(scenes: Scenes) -> tuple[Tensor, Tensor]:
        batch, _ = scenes.draw(BATCH, 2, PRESENCE)
        return batch.power.to(on), (batch.crowd >= 2).float().to(on)

    held_out = [lesson(unheard) for _ in range(HELD_OUT_BATCHES)]

    @torch.no_grad()
    def report() -> dict[str, float]:
        ours = torch.cat([network(separator, power) for power, _ in held_out])
        trunks = torch.cat([separator.crowd(separator.hear(separator.features(p))[0])[..., 1] for p, _ in held_out])
        truth, sides = torch.cat([crowded for _, crowded in held_out]), {"wrong": ours, "trunk_wrong": trunks}
        return {name: round(((odds > 0) != truth).float().mean().item(), 4) for name, odds in sides.items()}

    scenes = None
    for share in run.rates(steps, None, REPORT_EVERY, report):
        if scenes is None or run.step % REPORT_EVERY == 0:  # so that a resumed run sees the same mixtures
            scenes = Scenes(sounds, window, seed * 10**7 + run.step)
        power, crowded = lesson(scenes)
        with half_precision(on), run.optimiser.watching(run.step):
            odds = network(separator, power)
        run.optimiser.step(F.binary_cross_entropy_with_logits(odds, crowded), share * rate)


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    cyclopts.run(train)
