"""The network, set up for some voices. It takes them apart, and says when each speaks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from talkover.audio import RATE, Samples
from talkover.device import choose_device
from talkover.entries import Arrays
from talkover.progress import Progress
from talkover.separation.limits import check_limits
from talkover.separation.neural.adaptation import Lesson, adapt
from talkover.separation.neural.chunks import in_chunks
from talkover.separation.neural.network import MaskNetwork, Shape
from talkover.separation.neural.optimiser import half_precision, has_bfloat16
from talkover.separation.neural.polisher import Polisher
from talkover.separation.neural.spectra import istft, power_of, stft
from talkover.settings import Settings
from talkover.voices.fitted import fitted
from talkover.voices.voice import Voice
from talkover.weights import digest_of, with_weights

CUE_SECONDS = 60
MOST_SECONDS, MOST_SECONDS_IN_ALL = 300, 900
FOUND_COLOUR_DB, ENROLLED_COLOUR_DB = 1.0, 2.0  # an enrolled voice will be heard on other microphones
MOST_STEPS, MOST_STEPS_IF_FAST = 90, 180  # what fits in a minute on two cores, without and with bfloat16
MOST_AT_ONCE = 3  # voices that the network was trained to hold together
MASKS_OVERLAP, POLISH_OVERLAP, ACTIVITY_OVERLAP = 128, 32, 64  # frames that neighbouring chunks share


@dataclass(frozen=True)
class Tuning:
    steps: int | None = None  # of adaptation

    def __post_init__(self) -> None:
        check_limits(self, steps=(0, 100_000))


@dataclass(frozen=True)
class NeuralSeparator:
    network: MaskNetwork
    cues: Tensor  # (voices, cue)
    polisher: Polisher | None = None

    @torch.no_grad()
    def separate(self, mixture: Samples, present: Sequence[int]) -> Samples:
        spectrum, cues = self._spectrum(mixture), self.cues[list(present)]

        def rough(power: Tensor) -> Tensor:
            with half_precision(power.device):
                return self.network(power, cues.expand(len(power), -1, -1)).masks.transpose(1, 2)

        masks = in_chunks(rough, power_of(spectrum), MASKS_OVERLAP)
        if self.polisher:
            both = torch.cat([spectrum[:, None], masks], 1)
            masks = in_chunks(partial(_polished, self.polisher), both, POLISH_OVERLAP, at_once=1)
        return istft(masks.transpose(0, 1) * spectrum, len(mixture)).cpu().numpy()

    @torch.no_grad()
    def activity(self, mixture: Samples) -> Samples:
        """The chance that each voice speaks in each frame: (frames, voices)."""

        def chances(power: Tensor) -> Tensor:
            with half_precision(power.device):
                heard, _ = self.network.hear(self.network.features(power))
                found = self._speaking(heard, self.cues.expand(len(power), -1, -1))
                if len(self.cues) > MOST_AT_ONCE:  # follow the likeliest in each chunk again, without the others
                    chosen = found.mean(-1).topk(MOST_AT_ONCE).indices
                    again = self._speaking(heard, self.cues[chosen])
                    found = torch.zeros_like(found).scatter(1, chosen[..., None].expand_as(again), again)
            return found.mT

        return in_chunks(chances, power_of(self._spectrum(mixture)), ACTIVITY_OVERLAP).cpu().numpy()

    def _speaking(self, heard: Tensor, cues: Tensor) -> Tensor:
        return self.network.activity(self.network.follow(heard, cues))[..., 0].float().sigmoid()

    def _spectrum(self, samples: Samples) -> Tensor:
        return stft(torch.tensor(samples, device=self.cues.device), self.network.shape.window)


def _polished(polisher: Polisher, chunks: Tensor) -> Tensor:
    """`chunks` is (chunks, frames, 1 + voices, bins): the spectrum, then each voice's mask."""
    with half_precision(chunks.device):
        return polisher(chunks[:, :, 0], chunks[:, :, 1:].real.transpose(1, 2)).transpose(1, 2)


def shipped_network(device: torch.device) -> MaskNetwork:
    return with_weights(MaskNetwork(Shape()), "separator").to(device)


def unadapted(voices: Sequence[Voice], device: torch.device) -> NeuralSeparator:
    network = shipped_network(device)
    return NeuralSeparator(network, _cues(network, [voice.speech(CUE_SECONDS) for voice in voices], device))


def fit(voices: Sequence[Voice], settings: Settings, progress: Progress) -> NeuralSeparator:
    device, tuning = choose_device(settings.device), settings.tuned(Tuning)
    polisher = with_weights(Polisher(), "polisher").to(device)
    if not settings.adapt:
        return replace(unadapted(voices, device), polisher=polisher)
    network = shipped_network(device)

    def learn() -> Arrays:
        speech = [voice.speech(min(MOST_SECONDS, MOST_SECONDS_IN_ALL / len(voices))) for voice in voices]
        lesson = lesson_for([len(samples) / RATE for samples in speech], voices, tuning, has_bfloat16(device))
        cues = adapt(network, _cues(network, speech, device), speech, lesson, progress)
        return {name: value.half().cpu().numpy() for name, value in {**network.state_dict(), "cues": cues}.items()}

    arrays = fitted("neural", voices, (7, digest_of("separator"), tuning), learn)
    state = {name: torch.tensor(array, dtype=torch.float32, device=device) for name, array in arrays.items()}
    cues = state.pop("cues")
    network.load_state_dict(state)
    return NeuralSeparator(network, cues, polisher)


def lesson_for(seconds: Sequence[float], voices: Sequence[Voice], tuning: Tuning, fast: bool) -> Lesson:
    """Little speech gets a short, gentle lesson, or the network would learn it by heart."""
    typical = float(np.mean(sorted(seconds)[-2:]))  # brief callers must not cut short the lesson on two hosts
    found = all(voice.found for voice in voices)
    most = MOST_STEPS_IF_FAST if fast and not found else MOST_STEPS  # a lesson on enrolled voices is used again
    steps = int(np.interp(typical, [2, 10, 30, 170], [0, 40, 70, most])) if tuning.steps is None else tuning.steps
    rate = float(np.interp(typical, [2, 10, 30, 240], [1e-3, 2e-3, 3e-3, 3.5e-3]))
    if all(voice.seated for voice in voices):  # another speed or colour would blur the ripple of each seat
        return Lesson(steps, rate, colour_db=0, speeds=(100,))
    return Lesson(steps, rate, FOUND_COLOUR_DB if found else ENROLLED_COLOUR_DB)


@torch.no_grad()
def _cues(network: MaskNetwork, speech: Sequence[Samples], device: torch.device) -> Tensor:
    spectra = (stft(torch.tensor(samples, device=device), network.shape.window) for samples in speech)
    return torch.stack([network.cue(power_of(spectrum[:: len(spectrum) // 2000 + 1])) for spectrum in spectra])
