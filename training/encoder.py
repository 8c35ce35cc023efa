"""Train the speaker encoder: python -m training.encoder POOL RUN_FOLDER RESEMBLYZER_WHEEL. The same command resumes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cyclopts
import torch
import torch.nn.functional as F
from sklearn.metrics import roc_curve
from torch import Tensor, nn

from talkover.audio import RATE
from talkover.diarization.encoder import SIZE, SpeakerEncoder, mel_power
from talkover.separation.neural.optimiser import half_precision
from training.encoder_clips import SPEEDS, Clips
from training.pool import read_pool
from training.run import Plan, Run
from training.sounds import Sounds
from training.teacher import Teacher

MARGIN, SCALE = 0.2, 24
SPREAD_FLOOR = 1.0  # keeps the teacher's rarely used directions from being blown up
LENGTHS_IN_TURN = (2 * RATE, 2 * RATE, RATE)


@dataclass(frozen=True)
class Recipe(Plan):
    steps: int = 12_000
    batch: int = 256
    rate: float = 3e-3
    teaching: float = 12.0  # the weight of copying the teacher; that of naming the speaker is 1


class Student(SpeakerEncoder):
    def __init__(self, centres: Tensor) -> None:
        super().__init__()
        self.centres = nn.Parameter(4 * centres[:, None])  # not a matrix, so that Muon leaves it to AdamW


def equal_error_rate(scores: Tensor, same: Tensor) -> float:
    false_alarms, hits, _ = roc_curve(same, scores)
    at = abs(false_alarms - (1 - hits)).argmin()
    return float(false_alarms[at] + 1 - hits[at]) / 2


def sums_by(voice: Tensor, rows: Tensor) -> Tensor:
    return rows.new_zeros(int(voice.max()) + 1, rows.shape[1]).index_add(0, voice, rows)


def sharpened(taught: Tensor, voice: Tensor) -> Tensor:
    """The teacher's embeddings, centred, shrunk along what varies within a speaker, and cut to our size."""
    taught = taught - taught.mean(0)
    within = torch.cov((taught - sums_by(voice, taught)[voice] / voice.bincount()[voice, None]).T)
    spreads, axes = torch.linalg.eigh(within)
    taught = taught @ axes / (spreads + SPREAD_FLOOR * spreads.mean()).sqrt()
    return F.normalize(taught @ torch.linalg.eigh(torch.cov(taught.T))[1][:, -SIZE:], dim=-1)


def train(
    pool: Path, folder: Path, wheel: Path, recipe: Annotated[Recipe, cyclopts.Parameter(name="*")] = Recipe()
) -> None:
    torch.manual_seed(recipe.seed)
    device, speech = torch.device(recipe.device), read_pool(pool)
    teacher, (sounds, unheard) = Teacher(wheel).to(device), (Sounds(speech, out, 0, device) for out in (False, True))
    clips, exam = Clips.of(sounds, SPEEDS), Clips.of(unheard, SPEEDS[:1])
    targets = sharpened(clips.taught(sounds, teacher).cpu(), clips.voice.cpu()).to(device)
    # A speaker's centre starts where the teacher puts it: most have too few clips to find one unaided.
    network = Student(F.normalize(sums_by(clips.voice, targets), dim=-1))
    run, voices = Run(folder, network, recipe), torch.arange(len(network.centres), device=device)
    asked = exam.plain(unheard, torch.arange(len(exam.voice), device=device))

    def loss(length: int) -> Tensor:
        chosen = sounds.drawn(clips.weight, recipe.batch)
        mel, own = clips.disguised(sounds, chosen, length), clips.voice[chosen]
        with half_precision(device):
            prints = network(mel)
        cosines = prints @ F.normalize(network.centres[:, 0], dim=-1).T
        naming = F.cross_entropy(SCALE * (cosines - MARGIN * (own[:, None] == voices)), own)
        return naming + recipe.teaching * (1 - (prints * targets[chosen]).sum(-1).mean())

    def report() -> dict[str, float]:
        first, second = torch.triu_indices(len(asked), len(asked), 3)  # neighbours share audio
        voice, sides = exam.voice.cpu(), {"eer": network(mel_power(asked)), "teacher_eer": teacher(asked)}
        scores = {name: (prints @ prints.T).cpu()[first, second] for name, prints in sides.items()}
        return {name: round(equal_error_rate(one, voice[first] == voice[second]), 4) for name, one in scores.items()}

    run.train(loss, LENGTHS_IN_TURN, report)


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    cyclopts.run(train)
