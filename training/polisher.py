"""Train the polisher on the shipped separator: python -m training.polisher POOL RUN_FOLDER WHISPER. It resumes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cyclopts
import torch
from torch import Tensor

from talkover.separation.neural.optimiser import half_precision
from talkover.separation.neural.polisher import Polisher
from talkover.separation.neural.separator import shipped_network
from talkover.separation.neural.spectra import consistent, mel_filters, overlap_added
from training.listener import Listener
from training.pool import read_pool
from training.recorded import fused
from training.run import Plan, Run
from training.scenes import Scenes
from training.sounds import Sounds
from training.validation import held_out_pairs, validate

VOICES_IN_TURN = (2, 2, 2, 2, 2, 2, 2, 3)
QUIETEST = 0.03  # of the mixture's power; an absent voice is judged as if it were this loud
WAVE_FLOOR, MEL_FLOOR = 1e-4, 1e-3  # of the voice's mean power
SOLVED = 0.01  # easy mixtures stop pulling once their errors are under this


@dataclass(frozen=True)
class Recipe(Plan):
    steps: int = 25_000
    batch: int = 30
    rate: float = 2.5e-3
    listening: float = 1.0  # the weight of Whisper's judgement; that of the waveform is 1


def spectral_errors(kept: Tensor, clean: Tensor) -> tuple[Tensor, Tensor]:
    """For each mixture, the error in the waveform and in log-mel. Both are (batch, voices, frames, bins, 2)."""
    powers = [part.square().sum(-1, keepdim=True) for part in (kept, clean)]
    # Square roots of the amplitudes, so that the loudest harmonics are not all that counts.
    ours, theirs = (part * (power + WAVE_FLOOR) ** -0.25 for part, power in zip((kept, clean), powers, strict=True))
    filters = mel_filters(kept.shape[-2], 80, kept.device)
    our_mel, their_mel = ((power[..., 0] @ filters + MEL_FLOOR).log() for power in powers)
    return 8 * (ours - theirs).square().mean((1, 2, 3, 4)), (our_mel - their_mel).abs().mean((2, 3)).square().mean(1)


def train(
    pool: Path, folder: Path, whisper: Path, recipe: Annotated[Recipe, cyclopts.Parameter(name="*")] = Recipe()
) -> None:
    """`whisper` is the model.safetensors of openai/whisper-base."""
    torch.manual_seed(recipe.seed)
    device, speech = torch.device(recipe.device), read_pool(pool)
    separator, polisher, listener = shipped_network(device), Polisher(), Listener(whisper, recipe.device)
    run, window = Run(folder, polisher, recipe), separator.shape.window
    scenes, pairs = Scenes(Sounds(speech, False, 4, device), window), held_out_pairs(speech)
    rough, errors = fused(separator.forward, recipe.device), fused(spectral_errors, recipe.device)
    if device.type != "cpu":
        polisher.corrections.compile(dynamic=False)

    def loss(voices: int) -> Tensor:
        batch, cue_power, mixture, sources = scenes.draw(max(2 * recipe.batch // voices, 1), voices)
        with half_precision(device):
            with torch.no_grad():
                masks = rough(batch.power, separator.cue(cue_power)).masks
            masks = polisher(mixture, masks)
        level = batch.voice_power.mean((2, 3), keepdim=True) + QUIETEST * batch.power.mean((1, 2)).view(-1, 1, 1, 1)
        kept, clean = masks * (mixture[:, None] * level.rsqrt()), sources * level.rsqrt()
        wave, mel = errors(*(torch.view_as_real(consistent(part)) for part in (kept, clean)))
        streams = (overlap_added(part).flatten(0, 1) * (window / 2) ** 0.5 for part in (kept, clean))
        heard = listener.distances(*streams).view(-1, voices).mean(1)
        weighted = ((1, wave), (0.3, mel), (recipe.listening, heard))
        return torch.stack([weight * (error + SOLVED).log().mean() for weight, error in weighted]).mean()

    run.train(loss, VOICES_IN_TURN, lambda: validate(separator, polisher, pairs, device))


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    cyclopts.run(train)
