"""Train the speaker encoder: python -m training.encoder POOL RUN_FOLDER RESEMBLYZER_WHEEL. The same command resumes."""

from pathlib import Path

import cyclopts
import torch
import torch.nn.functional as F
from sklearn.metrics import roc_curve
from torch import Tensor, nn

from talkover.diarization.encoder import BANDS, SIZE, SpeakerEncoder
from talkover.separation.neural.optimiser import Optimiser, half_precision
from talkover.weights import read_weights
from training.encoder_clips import lessons
from training.pool import read_pool
from training.run import Run

BATCH = 128
MARGIN, SCALE = 0.2, 24
SPREAD_FLOOR = 1.0  # keeps the teacher's rarely used directions from being blown up


class Student(SpeakerEncoder):
    def __init__(self, centres: Tensor) -> None:
        super().__init__()
        self.centres = nn.Parameter(4 * centres[:, None])  # not a matrix, so that Muon leaves it to AdamW


def equal_error_rate(scores: Tensor, same: Tensor) -> float:
    false_alarms, hits, _ = roc_curve(same, scores)
    at = abs(false_alarms - (1 - hits)).argmin()
    return float(false_alarms[at] + 1 - hits[at]) / 2


def sharpened(taught: Tensor, voice: Tensor) -> Tensor:
    """The teacher's embeddings, centred, shrunk along what varies within a speaker, and cut to our size."""
    taught = taught - taught.mean(0)
    means = torch.zeros(int(voice.max()) + 1, taught.shape[1]).index_add(0, voice, taught)
    within = torch.cov((taught - means[voice] / voice.bincount()[voice, None]).T)
    spreads, axes = torch.linalg.eigh(within)
    taught = taught @ axes / (spreads + SPREAD_FLOOR * spreads.mean()).sqrt()
    return F.normalize(taught @ torch.linalg.eigh(torch.cov(taught.T))[1][:, -SIZE:], dim=-1)


def elsewhere(mel: Tensor, noises: Tensor) -> Tensor:
    """The same speech on another microphone, with noise or a faint second voice, and at times on a telephone."""
    size, frames, _ = mel.shape

    def sometimes(chance: float) -> Tensor:
        return (torch.rand(size, 1, 1) < chance).float()

    def uniform(low: float, high: float) -> Tensor:
        return torch.empty(size, 1, 1).uniform_(low, high)

    def colour(spread_db: float, points: int) -> Tensor:
        return 10 ** (F.interpolate(torch.randn(size, 1, points), BANDS, mode="linear") * spread_db / 10)

    mel = mel / mel.mean((1, 2), keepdim=True).clamp_min(1e-9)
    mel = mel + sometimes(0.15) * mel.roll(1, 0) * 10 ** uniform(-2.5, -0.9)
    noise = noises[torch.randint(len(noises), (size,)), :frames] * colour(5, 6)
    noise *= mel.mean((1, 2), keepdim=True) / noise.mean((1, 2), keepdim=True)
    mel = mel + sometimes(0.5) * noise * 10 ** uniform(-3.5, -1)
    band = torch.arange(BANDS)
    telephone = sometimes(0.06) * ((band < uniform(1, 7)) | (band > uniform(58, 64)))
    return mel * (colour(2.5, 4) * colour(2.5, 10) * colour(1.2, 30)) ** sometimes(0.85) * (1 - 0.9999 * telephone)


def train(
    pool: Path,
    folder: Path,
    wheel: Path,
    steps: int = 5000,
    rate: float = 4e-3,
    teaching: float = 12.0,
    start_from: Path | None = None,
    seed: int = 0,
    device: str = "cuda" if torch.cuda.is_available() else "cpu",
) -> None:
    torch.manual_seed(seed)
    on = torch.device(device)
    clips = lessons(read_pool(pool), wheel, pool / "encoder-lessons.safetensors", on)
    voice, held_out = clips["voice"], clips["held_out"]
    targets = sharpened(clips["teacher"], voice)
    # A speaker's centre starts where the teacher puts it: most have too few clips to find one unaided.
    trained, numbers = voice[~held_out].unique(return_inverse=True)
    centres = F.normalize(torch.zeros(len(trained), SIZE).index_add(0, numbers, targets[~held_out]), dim=-1)
    network = Student(centres).to(on)
    if start_from:
        network.load_state_dict({"centres": network.centres, **read_weights(start_from)})
    run = Run(folder, network, Optimiser(list(network.parameters()), decay=0.1))

    @torch.no_grad()
    def report() -> dict[str, float]:
        ours = network((clips["magnitude"][held_out].float().square()).to(on)).cpu()
        first, second = torch.triu_indices(len(ours), len(ours), 1)
        same = voice[held_out][first] == voice[held_out][second]
        sides = {"eer": ours, "teacher_eer": clips["teacher"][held_out]}
        return {name: round(equal_error_rate((e @ e.T)[first, second], same), 4) for name, e in sides.items()}

    for share in run.rates(steps, None, 500, report):
        torch.manual_seed(seed * 10**7 + run.step)
        chosen = torch.multinomial(clips["weight"] * ~held_out, BATCH)
        frames = int(torch.randint(64, 160, ()))
        start = int(torch.randint(clips["magnitude"].shape[1] - frames, ()))
        places = zip(("magnitude", "in_room"), chosen.chunk(2), strict=True)
        heard = torch.cat([clips[place][rows, start : start + frames] for place, rows in places])
        mel = elsewhere(heard.float().square(), clips["noise"])
        with half_precision(on):
            embeddings = network(mel.to(on))
            cosines = (embeddings @ F.normalize(network.centres[:, 0], dim=-1).T).float()
        own = torch.searchsorted(trained, voice[chosen]).to(on)
        naming = F.cross_entropy(SCALE * (cosines - MARGIN * F.one_hot(own, len(centres))), own)
        copying = 1 - (embeddings * targets[chosen].to(on)).sum(-1).mean()
        run.optimiser.step(naming + teaching * copying, share * rate)


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    cyclopts.run(train)
