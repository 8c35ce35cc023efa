"""A training run on disk: its schedule, checkpoint and learning curve."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from talkover.separation.neural.optimiser import Optimiser
from talkover.weights import read_weights
from training.recorded import Recorded, side_by_side

WARM_UP_STEPS = 200
COOL_DOWN = 0.6  # the last share of a run, over which the rate falls to zero
WAIT_EVERY = 8  # steps; between waits a GPU has work queued, and the clock runs a little behind


@dataclass(frozen=True)
class Plan:
    steps: int
    batch: int
    rate: float
    seconds: float | None = None  # if given, the run ends by the clock and not by steps
    decay: float = 0.1
    muon: bool = True
    start_from: Path | None = None
    seed: int = 0
    report_every: int = 2000
    device: str = "cuda" if torch.cuda.is_available() else "cpu"


class Run:
    def __init__(self, folder: Path, network: nn.Module, plan: Plan) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.network, self.plan = folder, network.to(plan.device), plan
        self.optimiser = Optimiser(list(network.parameters()), plan.decay, plan.muon)
        self.step, self.seconds = 0, 0.0
        if (folder / "checkpoint.pt").exists():
            state = torch.load(folder / "checkpoint.pt", map_location="cpu", weights_only=True)
            network.load_state_dict(state["network"])
            for part, saved in zip(self.optimiser.parts, state["optimiser"], strict=True):
                part.load_state_dict(saved)
            self.step, self.seconds = state["step"], state["seconds"]
        elif plan.start_from:
            network.load_state_dict({**network.state_dict(), **read_weights(plan.start_from)})

    @property
    def done(self) -> float:
        return self.seconds / self.plan.seconds if self.plan.seconds else self.step / self.plan.steps

    def train(self, loss: Callable[[int], Tensor], kinds: Sequence[int], report: Callable[[], dict]) -> None:
        """`loss` draws a batch of the kind that it is given, and `kinds` take turns. A kind's shapes never vary."""
        plan, rate = self.plan, torch.zeros((), device=self.plan.device)
        if rate.is_cuda:
            self.optimiser.muon.each = side_by_side
            torch.backends.cudnn.benchmark = True
            torch.set_float32_matmul_precision("high")

        def learn(kind: int) -> Tensor:
            self.optimiser.step(value := loss(kind), rate)
            return value.detach()

        steps = {kind: Recorded(partial(learn, kind)) if rate.is_cuda else partial(learn, kind) for kind in kinds}
        losses: list[Tensor] = []
        while self.done < 1:
            began = time.monotonic()
            if not losses:  # so that a resumed run sees the same batches
                torch.manual_seed(plan.seed * 10**7 + self.step)
            rate.fill_(plan.rate * min((self.step + 1) / WARM_UP_STEPS, 1, (1 - self.done) / COOL_DOWN))
            losses.append(steps[kinds[self.step % len(kinds)]]().clone())
            if self.step % WAIT_EVERY == 0:
                losses[-1].item()
            self.step, self.seconds = self.step + 1, self.seconds + time.monotonic() - began
            if self.step % plan.report_every == 0 or self.done >= 1:
                self.network.eval()
                with torch.no_grad(), torch.compiler.set_stance("force_eager"):
                    self._save({"loss": round(torch.stack(losses).mean().item(), 3), **report()})
                self.network.train()
                losses.clear()

    def _save(self, figures: dict) -> None:
        state = {
            "network": self.network.state_dict(),
            "optimiser": [part.state_dict() for part in self.optimiser.parts],
            "step": self.step,
            "seconds": self.seconds,
        }
        torch.save(state, self.folder / "checkpoint.part")
        (self.folder / "checkpoint.part").replace(self.folder / "checkpoint.pt")
        weights = {name: tensor.half().contiguous() for name, tensor in self.network.state_dict().items()}
        save_file(weights, self.folder / "weights.safetensors")
        line = json.dumps({"step": self.step, "seconds": round(self.seconds), **figures})
        with (self.folder / "curve.jsonl").open("a", encoding="utf-8") as curve:
            print(line, file=curve)
        print(self.folder.name, line, flush=True)
