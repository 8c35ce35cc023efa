"""What a recording adds to the enrolled voices: a noise, and a channel for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from talkover.audio import RATE
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.recognition.hmm.composition import APPROXIMATIONS, amplified, compose
from talkover.recognition.hmm.front_end import Cepstra
from talkover.recognition.hmm.gaussians import Mixtures, Scorer
from talkover.recognition.hmm.models import Models
from talkover.recognition.hmm.options import Options

FAINT = 0.02  # of the front end's floor
SAMPLE_SECONDS = 20
LEAST_NOISE_FRAMES, LEAST_CHANNEL_FRAMES = 20, 300
CHANNEL_ORDER, CHANNEL_STEPS = 12, 4
CHANNEL_PRIOR = 10.0  # the precision of a channel's cepstra about zero; high, since frames are not independent
LEVEL_SPREAD = 0.4  # how far a voice strays from its level, in nats of power


@dataclass(frozen=True)
class Surroundings:
    options: Options
    noise: np.ndarray  # (frames, bands): powers where nobody speaks
    channels: np.ndarray  # (voices, bands): log gains

    def heard(self, sources: Sequence[Sequence[tuple[int, Mixtures]]], shares: Sequence[float]) -> Mixtures:
        """The sum of sources and the noise. A source has its share of the power, and the states of numbered voices."""
        cepstra = self.options.cepstra
        parts, floors = [], np.zeros(cepstra.bands)
        for source, share in zip(sources, shares, strict=True):
            gains = [self.channels[voice] + np.log(share) for voice, _ in source]
            louder = (amplified(own, gain, cepstra.cosines) for (_, own), gain in zip(source, gains, strict=True))
            parts.append(Mixtures.joined(list(louder)))
            floors += np.exp(gains).mean(axis=0)
        # Each voice's models hold the front end's floor, scaled with them. The noise makes up what is missing.
        noise = self.noise + np.maximum(1 - floors, 0)
        if noise.mean(axis=0).max() > FAINT:
            frames = cepstra.with_differences(np.log(noise + FAINT, dtype=np.float32) @ cepstra.cosines.T)
            parts.append(Mixtures(np.zeros((1, 1), np.float32), *(f(frames, 0)[None, None] for f in (np.mean, np.var))))
        approximation = APPROXIMATIONS[self.options.approximation]
        return reduce(lambda rest, part: compose(part, rest, cepstra.cosines, approximation), reversed(parts))


def scorer_of(mixtures: Mixtures, floor: np.ndarray, cepstra: Cepstra) -> Scorer:
    """For the scored features alone."""
    variances = np.maximum(mixtures.variances, floor)
    variances[..., 0] += cepstra.bands * LEVEL_SPREAD**2
    return Scorer(mixtures._replace(variances=variances).of_features(cepstra.scored))


def measure_surroundings(
    mixture: Track, speech: Sequence[Span], voices: Sequence[Models], options: Options
) -> Surroundings:
    cepstra = options.cepstra
    found = Surroundings(options, np.zeros((1, cepstra.bands)), np.zeros((len(voices), cepstra.bands)))
    edges = [0, *(edge for span in speech for edge in span), mixture.length]
    gaps = [Span(*gap) for gap in zip(edges[::2], edges[1::2], strict=True)]
    if options.noise and len(noise := np.vstack([found.noise, *_sample(mixture, gaps, cepstra)])) > LEAST_NOISE_FRAMES:
        loudness = np.log1p(noise[1:]).mean(axis=1)
        found = replace(found, noise=noise[1:][loudness <= np.quantile(loudness, 0.8)])  # the rest may be missed speech
    pieces = _sample(mixture, speech, cepstra) if options.channel else []
    if sum(map(len, pieces)) >= LEAST_CHANNEL_FRAMES:
        frames = np.concatenate([cepstra.features(powers) for powers in pieces])[::2]
        for _ in range(CHANNEL_STEPS):
            found = replace(found, channels=_better_channels(frames, voices, found))
        found = replace(found, channels=found.channels - _level_changes(voices, found)[:, None])
    return found


def _sample(track: Track, spans: Sequence[Span], cepstra: Cepstra) -> list[np.ndarray]:
    """Powers of pieces drawn evenly from the spans."""
    pieces = [piece for span in spans for piece in span.pieces(RATE)]
    every = -(-sum(piece.length for piece in pieces) // (SAMPLE_SECONDS * RATE))
    return [cepstra.powers(track, piece) for piece in pieces[:: max(every, 1)]]


def _better_channels(frames: np.ndarray, voices: Sequence[Models], now: Surroundings) -> np.ndarray:
    """One Gauss-Newton step. Each frame takes its best Gaussian, and each band's misfit goes to who is heard in it."""
    cepstra, size = now.options.cepstra, now.options.cepstra.size
    cosines, smooth = cepstra.cosines, cepstra.cosines[: CHANNEL_ORDER + 1]
    floor = np.mean([models.floor for models in voices], axis=0)
    best, misfits = np.full(len(frames), -np.inf), np.zeros((len(frames), size))
    slopes = np.zeros((len(frames), size, len(voices), len(smooth)))
    for present in combinations(range(len(voices)), min(len(voices), 2)):
        own = [voices[voice].collapsed.one_by_one() for voice in present]
        sums = now.heard([[one] for one in zip(present, own, strict=True)], [1 / len(present)] * len(present))
        scores = scorer_of(sums, floor, cepstra)(frames[:, cepstra.scored])
        chosen, tops = scores.argmax(axis=1), scores.max(axis=1)
        won, best = tops > best, np.maximum(tops, best)
        means, weights = sums.means[chosen[won], 0, :size], (sums.variances[chosen[won], 0] + floor)[:, :size] ** -0.5
        misfits[won], slopes[won] = (frames[won, :size] - means) * weights, 0
        picks = np.unravel_index(chosen[won], [len(one.means) for one in own])
        for voice, one, pick in zip(present, own, picks, strict=True):
            above = (one.means[pick, 0, :size] - means) @ cosines + now.channels[voice] - np.log(len(present))
            slopes[won, :, voice] = (cosines * np.exp(np.minimum(above, 0))[:, None]) @ smooth.T * weights[..., None]
    design, current = slopes.reshape(misfits.size, -1), (now.channels @ smooth.T).ravel()
    curvature = design.T @ design + CHANNEL_PRIOR * np.eye(len(current))
    step = np.linalg.solve(curvature, design.T @ misfits.ravel() - CHANNEL_PRIOR * current)
    return (current + step).reshape(len(voices), -1) @ smooth


def _level_changes(voices: Sequence[Models], found: Surroundings) -> np.ndarray:
    """How much louder each channel makes its voice. That is for k to say."""
    cepstra = found.options.cepstra
    powers = np.array(
        [np.exp(one.collapsed.means[..., : cepstra.size] @ cepstra.cosines).mean((0, 1)) for one in voices]
    )
    powers /= cepstra.filters.max(axis=0)  # undoes the unit area and the pre-emphasis
    return np.log(np.average(np.exp(found.channels), axis=1, weights=powers))
