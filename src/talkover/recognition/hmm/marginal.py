"""--method marginal: score each voice's clean HMMs on the bands that max-VQ gives it, and bound the rest."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from numba import njit
from scipy.ndimage import minimum_filter1d
from scipy.special import ndtr

from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.entries import Arrays
from talkover.progress import Progress, tracked
from talkover.recognition.hmm.front_end import SLOPE, Cepstra
from talkover.recognition.hmm.gaussians import Mixtures
from talkover.recognition.hmm.search import NOBODY, follow
from talkover.recognition.hmm.task import Task, stretches
from talkover.recognition.hmm.training import VERSION, clip_powers
from talkover.separation.codebooks import Codebook, fit_codebook
from talkover.separation.pair_search import best_pairs, binary_mask, soft_mask
from talkover.settings import Settings
from talkover.transcript import Word
from talkover.voices.fitted import fitted
from talkover.voices.voice import Voice

CODEWORDS, MOST_FRAMES = 512, 60_000
GLANCE_EVERY = 3  # of the frames, to choose k
PAIRS, TEMPERATURE = 16, 4.0
SCALE = 0.5  # neighbouring bands say much the same, which the diagonal Gaussians count twice

# The normal density and its integral, tabled out to REACH deviations. Further out, a band costs no more.
REACH, PER_DEVIATION = 6, 128
_POINTS = np.linspace(-REACH, REACH, 2 * REACH * PER_DEVIATION + 1)
DENSITY, INTEGRAL = np.exp(-(_POINTS**2) / 2) / np.sqrt(2 * np.pi), ndtr(_POINTS)


def marginal(voices: Sequence[Voice], settings: Settings, progress: Progress) -> Marginalising:
    task = Task.of(voices, range(2, 3), settings, progress)
    first, second = (_codebook(voice, task.options.cepstra) for voice in voices)
    return Marginalising(task, first, second)


@dataclass(frozen=True)
class Marginalising:
    task: Task
    first: Codebook
    second: Codebook

    def decode(self, mixture: Track, speech: Sequence[Span], progress: Progress) -> list[list[Word]]:
        words: list[list[Word]] = [[], []]
        for span in tracked(stretches(speech, mixture.length), "Recognising", progress):
            frames = np.log1p(self.task.options.cepstra.powers(mixture, span))
            glance = frames[::GLANCE_EVERY]
            share = min(self.task.options.shares, key=lambda one: best_pairs(glance, *self._books(one)).costs.sum())
            mask = self._mask(frames, *self._books(share))
            for voice, own in enumerate(((mask, share), (1 - mask, 1 - share))):
                words[voice] += self.task.words(voice, self._path(voice, frames, *own), span)
        return words

    def _books(self, share: float) -> tuple[Codebook, Codebook]:
        return (
            replace(self.first, means=_scaled(self.first.means, share)),
            replace(self.second, means=_scaled(self.second.means, 1 - share)),
        )

    def _mask(self, frames: np.ndarray, first: Codebook, second: Codebook) -> np.ndarray:
        if self.task.options.mask == "bounded":
            return binary_mask(best_pairs(frames, first, second), first, second).astype(np.float32)
        return soft_mask(frames, best_pairs(frames, first, second, PAIRS), first, second, TEMPERATURE)

    def _path(self, voice: int, frames: np.ndarray, mask: np.ndarray, share: float) -> np.ndarray:
        options, spectral, bands = self.task.options, self.task.models[voice].spectral, frames.shape[1]
        means = spectral.means.copy()
        means[..., :bands] = _scaled(means[..., :bands], share)
        features, mixtures = options.cepstra.with_differences(frames), spectral._replace(means=means)
        if options.cepstra.differences:  # a difference is only as reliable as the frames that it spans
            mask = np.hstack([mask, minimum_filter1d(mask, len(SLOPE), axis=0)])

        def scores(window: slice) -> list[np.ndarray]:
            return [SCALE * marginal_scores(features[window], mask[window], mixtures, bands)[..., None]]

        return follow(len(frames), scores, self.task.graph(voice), NOBODY)[:, 0]


def marginal_scores(features: np.ndarray, mask: np.ndarray, mixtures: Mixtures, bands: int) -> np.ndarray:
    """(frames, states). `mask` is the chance that a feature is the voice's own.

    Otherwise the voice lies somewhere below what was heard, in the first `bands` features, or anywhere, in the rest.
    """
    means, variances = (moment.reshape(-1, features.shape[1]) for moment in mixtures[1:])
    scores = _bounded(features[:, :bands], mask[:, :bands], means[:, :bands], variances[:, :bands] ** -0.5)
    rest, trust, means, variances = (array[:, bands:] for array in (features, mask, means, variances))
    scores += (trust * rest) @ (means / variances).T - (trust * rest**2) @ (0.5 / variances).T
    scores -= trust @ (means**2 / variances + np.log(2 * np.pi * variances)).T / 2
    return (scores.reshape(len(features), *mixtures.log_weights.shape) + mixtures.log_weights).max(axis=2)


@njit(cache=True, nogil=True, fastmath=True)
def _bounded(frames: np.ndarray, mask: np.ndarray, means: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    scores = np.empty((len(frames), len(means)), np.float32)
    for frame in range(len(frames)):
        hidden = (1 - mask[frame]) / (1 + frames[frame])  # the mean density over the range that the voice may lie in
        for gaussian in range(len(means)):
            product = 1.0
            for band in range(frames.shape[1]):
                distance = (frames[frame, band] - means[gaussian, band]) * sharpness[gaussian, band]
                at = np.uint32((min(max(distance, -REACH), REACH) + REACH) * PER_DEVIATION + 0.5)
                product *= mask[frame, band] * DENSITY[at] * sharpness[gaussian, band] + hidden[band] * INTEGRAL[at]
            scores[frame, gaussian] = np.log(product + 1e-300)
    return scores


def _scaled(spectra: np.ndarray, share: float) -> np.ndarray:
    """Log-mel spectra with that share of their power above the floor."""
    return np.log1p(share * np.expm1(spectra))


def _codebook(voice: Voice, cepstra: Cepstra) -> Codebook:
    def fit() -> Arrays:
        frames = np.log1p(np.concatenate([clip_powers(clip, cepstra) for clip in voice.clips]))
        return asdict(fit_codebook(frames[:: 1 + len(frames) // MOST_FRAMES], CODEWORDS))

    return Codebook(**fitted("hmm-codebook", [voice], (VERSION, cepstra, CODEWORDS), fit))
