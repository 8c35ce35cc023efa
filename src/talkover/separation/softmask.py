"""--method softmask: each band goes to each voice by its chance of being that voice's, over the best codeword pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkover.audio import RATE, Samples
from talkover.progress import Progress, tracked
from talkover.separation.codebooks import Codebook
from talkover.separation.duets import FLOOR, DuetFinder, codebook_of
from talkover.separation.limits import check_limits
from talkover.separation.pair_search import soft_mask
from talkover.separation.spectrogram import Bands, istft, power_of, stft
from talkover.settings import Settings
from talkover.voices.voice import Voice

WINDOW = 64 * RATE // 1000


@dataclass(frozen=True)
class Tuning:
    gaussians: int = 1024
    bands: int = 112  # 513 keeps every bin
    pairs: int = 32
    temperature: float = 0.06  # for each band
    smoothing: float = 1.0  # of the mask over time, in frames
    gain: bool = True
    seconds: float = 600  # of each voice

    def __post_init__(self) -> None:
        check_limits(self, gaussians=(1, 4096), bands=(8, 513), pairs=(1, 1024), temperature=(0.001, 10))
        check_limits(self, smoothing=(0, 10), seconds=(1, 3600))


@dataclass(frozen=True)
class SoftMaskSeparator:
    codebooks: list[Codebook]
    bands: Bands
    tuning: Tuning
    duets: DuetFinder

    def masks(self, mixture: Samples, present: Sequence[int]) -> Samples:
        """(voices, frames, bands), summing to one over the voices."""
        frames, tuning = _features(mixture, self.bands), self.tuning
        masks = np.zeros((len(present), *frames.shape), np.float32)
        for duet in self.duets(frames, [self.codebooks[n] for n in present]):
            mask = soft_mask(frames[duet.at], duet.pairs, *duet.codebooks, tuning.temperature * frames.shape[1])
            masks[duet.voices[0], duet.at], masks[duet.voices[1], duet.at] = mask, 1 - mask
        return gaussian_filter1d(masks, max(tuning.smoothing, 0.01), axis=1)

    def separate(self, mixture: Samples, present: Sequence[int]) -> Samples:
        spectrum = stft(mixture, WINDOW)
        return np.stack(
            [istft(spectrum * self.bands.spread(own), len(mixture)) for own in self.masks(mixture, present)]
        )


def fit(voices: Sequence[Voice], settings: Settings, progress: Progress) -> SoftMaskSeparator:
    tuning = settings.tuned(Tuning)
    bands = Bands(tuning.bands, WINDOW)
    codebooks = [
        codebook_of(voice, lambda samples: _features(samples, bands), repr(bands), tuning.gaussians, tuning.seconds)
        for voice in tracked(voices, "Learning voices", progress)
    ]
    return SoftMaskSeparator(codebooks, bands, tuning, DuetFinder(tuning.pairs, tuning.gain))


def _features(samples: Samples, bands: Bands) -> Samples:
    return np.log(bands.pooled(power_of(stft(samples, WINDOW))) + FLOOR)
