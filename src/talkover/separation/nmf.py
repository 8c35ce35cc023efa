"""--method nmf: each voice has its own bases, and a mixture is a sum of them all (Raj et al., Eqs. 4 and 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from talkover.audio import RATE, Samples
from talkover.entries import Arrays
from talkover.progress import Progress, tracked
from talkover.separation.factorisation import activate, factorise
from talkover.separation.limits import check_limits
from talkover.separation.spectrogram import Bands, istft, power_of, stft
from talkover.settings import Settings
from talkover.voices.fitted import fitted
from talkover.voices.voice import Voice

WINDOW = 64 * RATE // 1000
FRAMES_A_BASIS = 4
FLOOR = 1e-12

PAPER = ["exponent=2", "mask=false", "bands=513", "weighting=0", "sparsity=0", "frames=1"]


@dataclass(frozen=True)
class Tuning:
    bases: int = 100
    exponent: float = 1.0  # of the magnitude; 2 gives power
    mask: bool = True  # share out the mixture in the ratio of the estimates, which are otherwise used as they are
    bands: int = 160  # 513 keeps every bin
    weighting: float = 0.0  # lifts high frequencies, by this power of the frequency
    sparsity: float = 1.2
    frames: int = 1  # that a basis spans
    steps: int = 60
    seconds: float = 300  # of each voice

    def __post_init__(self) -> None:
        check_limits(self, bases=(1, 2000), exponent=(0.25, 2), bands=(8, 513), weighting=(-2, 2), sparsity=(0, 100))
        check_limits(self, frames=(1, 16), steps=(1, 2000), seconds=(1, 3600))


@dataclass(frozen=True)
class Analysis:
    """From a spectrogram to the rows that are factorised, and back."""

    tuning: Tuning

    @cached_property
    def bands(self) -> Bands:
        return Bands(self.tuning.bands, WINDOW)

    @cached_property
    def weights(self) -> Samples:
        hz = self.bands.pooled(np.linspace(0, RATE / 2, WINDOW // 2 + 1, dtype=np.float32))
        return np.power(1 + hz / 700, self.tuning.weighting)

    def rows(self, power: Samples) -> Samples:
        """Each run of `frames` frames side by side. Every frame comes once in each place."""
        spectra = (self.bands.pooled(power) + FLOOR) ** (self.tuning.exponent / 2) * self.weights
        padded = np.pad(spectra, ((self.tuning.frames - 1,) * 2, (0, 0)), "edge")
        return np.hstack([padded[n : n + len(spectra) + self.tuning.frames - 1] for n in range(self.tuning.frames)])

    def power(self, rows: Samples) -> Samples:
        places = np.split(rows, self.tuning.frames, axis=1)
        spectra = np.mean([place[len(places) - 1 - n : len(rows) - n] for n, place in enumerate(places)], axis=0)
        power = (spectra / self.weights) ** (2 / self.tuning.exponent) + FLOOR
        return self.bands.spread(power.astype(np.float32))


@dataclass(frozen=True)
class NmfSeparator:
    bases: list[Samples]  # of each voice
    analysis: Analysis

    def separate(self, mixture: Samples, present: Sequence[int]) -> Samples:
        tuning, bases = self.analysis.tuning, [self.bases[n] for n in present]
        spectrum = stft(mixture, WINDOW)
        power = power_of(spectrum)
        activations = activate(self.analysis.rows(power), np.vstack(bases), tuning.steps, tuning.sparsity)
        shares = np.split(activations, np.cumsum([len(own) for own in bases[:-1]]), axis=1)
        powers = np.stack([self.analysis.power(share @ own) for share, own in zip(shares, bases, strict=True)])
        gains = powers / powers.sum(axis=0) if tuning.mask else np.sqrt(powers / (power + FLOOR))
        return np.stack([istft(spectrum * own, len(mixture)) for own in gains])


def fit(voices: Sequence[Voice], settings: Settings, progress: Progress) -> NmfSeparator:
    analysis = Analysis(settings.tuned(Tuning))
    return NmfSeparator(
        [_bases_of(voice, analysis) for voice in tracked(voices, "Learning voices", progress)], analysis
    )


def _bases_of(voice: Voice, analysis: Analysis) -> Samples:
    tuning = analysis.tuning

    def learn() -> Arrays:
        rows = analysis.rows(power_of(stft(voice.speech(tuning.seconds), WINDOW)))
        count = max(min(tuning.bases, len(rows) // FRAMES_A_BASIS), 1)
        stride = 2 if len(rows) > 40 * count else 1  # neighbours overlap so far that half will do
        return {"bases": factorise(np.ascontiguousarray(rows[::stride]), count, tuning.steps, tuning.sparsity)[1]}

    return fitted("nmf", [voice], (2, tuning), learn)["bases"]
