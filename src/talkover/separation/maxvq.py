"""--method maxvq: binary masks from the best pair of codewords, and each voice's hidden bands reconstructed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from talkover.audio import RATE, Samples
from talkover.audio.features import FEATURE_HOP, FrontEnd
from talkover.progress import Progress, silent, tracked
from talkover.separation.codebooks import Codebook
from talkover.separation.duets import FLOOR, DuetFinder, codebook_of
from talkover.separation.limits import check_limits
from talkover.separation.pair_search import binary_mask
from talkover.separation.reconstruction import reconstruct
from talkover.separation.spectrogram import Bands, istft, power_of, stft
from talkover.settings import Settings
from talkover.voices.voice import Voice

SILENCE_FRAMES = 71
WINDOW = 25 * RATE // 1000
BANDS = 40  # for audio, and for a recogniser with fewer, in which voices look too much alike

PAPER = ["bands=40", "gain=false", "silence=0", "seconds=1800"]


@dataclass(frozen=True)
class Tuning:
    gaussians: int = 1024
    bands: int | None = None  # unless given, the recogniser's own filter bank or BANDS
    gain: bool = True
    silence: float = 0.65  # a voice with less than this much of its usual share is taken to be silent
    seconds: float = 600  # of each voice

    def __post_init__(self) -> None:
        check_limits(self, gaussians=(1, 4096), bands=(8, WINDOW // 2 + 1), silence=(0, 1), seconds=(1, 3600))


@dataclass(frozen=True)
class MelFrontEnd:
    bands: Bands

    @property
    def name(self) -> str:
        return repr(self.bands)

    def log_mel(self, samples: Samples) -> Samples:
        power = power_of(stft(samples, WINDOW, FEATURE_HOP))[: len(samples) // FEATURE_HOP]
        return np.log(self.bands.pooled(power) + 1e-12)


@dataclass(frozen=True)
class Floored:
    """A front end's features as they would be over faint white noise."""

    front_end: FrontEnd

    @cached_property
    def floor(self) -> Samples:
        noise = np.random.default_rng(0).standard_normal(RATE, np.float32) * FLOOR**0.5
        return np.log(np.exp(self.front_end.log_mel(noise)).mean(axis=0))

    def __call__(self, samples: Samples) -> Samples:
        return np.logaddexp(self.front_end.log_mel(samples), self.floor)


@dataclass(frozen=True)
class MaxVqSeparator:
    voices: Sequence[Voice]
    tuning: Tuning
    own: MelFrontEnd
    duets: DuetFinder
    _codebooks: dict[str, list[Codebook]] = field(default_factory=dict)

    def codebooks(self, front_end: FrontEnd, progress: Progress = silent) -> list[Codebook]:
        if front_end.name not in self._codebooks:
            self._codebooks[front_end.name] = [
                codebook_of(voice, Floored(front_end), front_end.name, self.tuning.gaussians, self.tuning.seconds)
                for voice in tracked(self.voices, "Learning voices", progress)
            ]
        return self._codebooks[front_end.name]

    def explain(
        self, mixture: Samples, present: Sequence[int], front_end: FrontEnd
    ) -> tuple[NDArray[np.bool_], Samples]:
        """Each voice's mask, and what to add to the mixture's features to get its own: (voices, frames, bands)."""
        features, codebooks = Floored(front_end), self.codebooks(front_end)
        frames = features(mixture)
        masks = np.zeros((len(present), *frames.shape), bool)
        changes = np.tile(features.floor - frames, (len(present), 1, 1))  # a voice outside the duet is silent
        for duet in self.duets(frames, [codebooks[n] for n in present]):
            heard, mask = frames[duet.at], binary_mask(duet.pairs, *duet.codebooks)
            for voice, codebook, reliable in zip(duet.voices, duet.codebooks, (mask, ~mask), strict=True):
                masks[voice, duet.at] = reliable
                changes[voice, duet.at] = reconstruct(heard, reliable, codebook) - heard
        least = self.tuning.silence if len(present) == 2 else 0  # among three, a speaking voice's share collapses too
        return masks, np.where(_is_silent(frames, masks, least), features.floor - frames, changes)

    def reconstruct(self, mixture: Samples, present: Sequence[int], front_end: FrontEnd) -> Samples:
        log_mel = front_end.log_mel(mixture)
        if self.tuning.bands is None and log_mel.shape[1] >= BANDS:
            changes = self.explain(mixture, present, front_end)[1]
        else:
            changes = self.explain(mixture, present, self.own)[1] @ _between(self.own, front_end)
        return log_mel + changes

    def separate(self, mixture: Samples, present: Sequence[int]) -> Samples:
        """The mixture, filtered to each voice's reconstructed spectrum."""
        spectrum = stft(mixture, WINDOW, FEATURE_HOP)
        padded = np.pad(mixture, (0, len(spectrum) * FEATURE_HOP - len(mixture)))
        gains = self.own.bands.spread(np.exp(self.explain(padded, present, self.own)[1] / 2))
        return np.stack([istft(spectrum * own, len(mixture), FEATURE_HOP) for own in gains])


def fit(voices: Sequence[Voice], settings: Settings, progress: Progress) -> MaxVqSeparator:
    tuning = settings.tuned(Tuning)
    own = MelFrontEnd(Bands(tuning.bands or BANDS, WINDOW))
    separator = MaxVqSeparator(voices, tuning, own, DuetFinder(1, tuning.gain))
    separator.codebooks(own, progress)
    return separator


def _is_silent(frames: Samples, masks: NDArray[np.bool_], least: float) -> NDArray[np.bool_]:
    """(voices, frames, 1). A silent voice still wins stray bands, from which whole words would be reconstructed."""
    sizes = np.exp(frames / 2)
    own = uniform_filter1d((masks * sizes).sum(axis=2), SILENCE_FRAMES, axis=1)
    shares = own / own.sum(axis=0)
    return (shares < least * np.quantile(shares, 0.7, axis=1, keepdims=True))[..., None]


def _between(own: MelFrontEnd, other: FrontEnd) -> Samples:
    """(own bands, other bands): the share of each other band that lies in each own one, measured on a slow sweep."""
    time = np.arange(4 * RATE) / RATE
    sweep = np.sin(np.pi * RATE / 8 * time**2).astype(np.float32)
    shared = np.exp(own.log_mel(sweep)).T * own.bands.widths[:, None] @ np.exp(other.log_mel(sweep))
    return shared / shared.sum(axis=0)
