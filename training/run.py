"""A training run on disk: its schedule, weight average, checkpoint and learning curve."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from talkover.separation.neural.optimiser import Optimiser
from training.team import rank

WARM_UP_STEPS = 40
COOL_DOWN = 0.7  # the last share of a run, over which the rate falls to zero
AVERAGE_EVERY = 4


class Run:
    def __init__(self, folder: Path, network: nn.Module, optimiser: Optimiser) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.network, self.optimiser = folder, network, optimiser
        self.average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.95), use_buffers=True)
        self.step, self.seconds = 0, 0.0
        if (folder / "checkpoint.pt").exists():
            state = torch.load(folder / "checkpoint.pt", map_location="cpu", weights_only=True)
            network.load_state_dict(state["network"])
            self.average.load_state_dict(state["average"])
            for part, saved in zip(optimiser.parts, state["optimiser"], strict=True):
                part.load_state_dict(saved)
            self.step, self.seconds = state["step"], state["seconds"]

    def rates(self, steps: int, cpu_seconds: float | None, every: int, report: Callable[[], dict]) -> Iterator[float]:
        """Yield each step's share of the peak learning rate. Races end by processor time, other runs by steps."""

        def done() -> float:
            return self.seconds / cpu_seconds if cpu_seconds else self.step / steps

        while done() < 1:
            began = time.process_time()
            yield min((self.step + 1) / WARM_UP_STEPS, 1, (1 - done()) / COOL_DOWN)
            self.step += 1
            if self.step % AVERAGE_EVERY == 0:
                self.average.update_parameters(self.network)
            self.seconds += time.process_time() - began
            if (self.step % every == 0 or done() >= 1) and rank() == 0:
                self._save(report())

    def _save(self, figures: dict) -> None:
        state = {
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "optimiser": [part.state_dict() for part in self.optimiser.parts],
            "step": self.step,
            "seconds": self.seconds,
        }
        torch.save(state, self.folder / "checkpoint.part")
        (self.folder / "checkpoint.part").replace(self.folder / "checkpoint.pt")
        weights = {name: tensor.half().contiguous() for name, tensor in self.network.state_dict().items()}
        save_file(weights, self.folder / "weights.safetensors")
        line = json.dumps({"step": self.step, "cpu_seconds": round(self.seconds), **figures})
        with (self.folder / "curve.jsonl").open("a", encoding="utf-8") as curve:
            print(line, file=curve)
        print(self.folder.name, line, flush=True)
