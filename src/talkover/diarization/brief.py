"""Turns for people heard too briefly for the network to learn. Prints say who speaks, and the crowd how many."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from talkover.audio import RATE, Samples
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization.activity import ranks_of
from talkover.diarization.prints import lead_of, prints_of
from talkover.separation.neural.spectra import HOP
from talkover.voices.voice import Voice

SECONDS, TRUST = (3, 11), (0.1, 1)
REACH, STEP = RATE * 5 // 8, RATE // 4  # of the prints
# Log odds of speaking: at the outset, and by a voice's share of the talk, its likeness, and the chance of overlap.
OUTSET, BY_SHARE, BY_LIKENESS, BY_CROWD = 0.4, 0.5, 7, 1.5
EVEN_CROWD = 0.35
SUREST = 0.999


def trust_in_network(voices: Sequence[Voice]) -> float:
    """From 0 to 1. To tell voices apart, it must know at least two of them."""
    if not any(voice.found for voice in voices):
        return 1.0
    return float(np.interp(sorted(voice.seconds for voice in voices)[-2], SECONDS, TRUST))


def with_prints(chances: Samples, crowd: Samples, track: Track, voices: Sequence[Voice], prints: Samples) -> Samples:
    """`chances` is (frames, voices), and `crowd` the chance of a second voice in each frame."""
    seconds, trust = np.array([voice.seconds for voice in voices]), trust_in_network(voices)
    odds = OUTSET + BY_SHARE * np.log(seconds / seconds.max())
    odds = odds + BY_LIKENESS * _leads(track, prints, len(chances)) * (1 - crowd[:, None])
    ranks, second = ranks_of(odds), BY_CROWD * (_log_odds(crowd[:, None]) - logit(EVEN_CROWD))
    odds += np.select([ranks == 1, ranks > 1], [second, np.minimum(second, 0)])
    return expit(trust * _log_odds(chances) + (1 - trust) * odds).astype(np.float32)


def _leads(track: Track, prints: Samples, frames: int) -> Samples:
    """How much more each frame sounds like each voice than like any other."""
    moments = range(0, track.length, STEP)
    heard = prints_of((track.read(Span(at, at).widened(REACH, track.length)) for at in moments), 2 * REACH)
    cosines = heard @ prints.T
    leads = (lead_of(cosines, voice) for voice in range(len(prints)))
    return np.stack([np.interp(np.arange(frames) * HOP, moments, lead) for lead in leads], axis=1)


def _log_odds(chances: Samples) -> Samples:
    return logit(chances.clip(1 - SUREST, SUREST))
