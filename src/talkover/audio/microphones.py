"""Tell whether channels are separate microphones, as on a call or a podcast."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from talkover.audio import RATE
from talkover.audio.bleed import DELAYS, without_bleed
from talkover.audio.copies import copies_in, without_copies
from talkover.audio.level import FRAME, frame_powers, gain_for
from talkover.audio.spans import Span, runs
from talkover.audio.speech import chances_afresh, surely_speech
from talkover.audio.track import Track
from talkover.progress import Progress, silent

# Two channels are apart if the level between them swings this far, whatever their gains.
APART_DB = 16
LOUD_DB = 15  # frames this near a channel's peak show how it leaks into the others
EMPTY_DB = 45  # a channel this far under the loudest holds nobody
RARE, MOST_BURSTS = 10, 20  # a ratio of powers; and how many of the longest sounds are checked for speech
MOST_FRAMES = 4000


class Survey(NamedTuple):
    """The channels that are apart from each other."""

    numbers: list[int]
    gains: list[float]  # to the standard level
    loud: np.ndarray  # (channels, frames), true or false
    leaks: np.ndarray  # `leaks[delay, a, b]` is the share of b's power that reaches a


def own_microphones(channels: Sequence[Track], progress: Progress = silent) -> list[tuple[Track, float]]:
    """Each separate microphone at the standard level, with the gain that took it there. Empty if there is but one."""
    if len(channels) < 2 or channels[0].length < RATE // FRAME * FRAME:
        return []
    survey = surveyed(channels)
    channels, gains = [channels[n] for n in survey.numbers], survey.gains
    if (copies := copies_in(channels, survey.loud, survey.leaks[-DELAYS[0]])).any():
        survey = surveyed(channels := without_copies(channels, copies))
        # The old gains, since all that is left of a channel may be a codec's noise.
        channels, gains = [channels[n] for n in survey.numbers], [gains[n] for n in survey.numbers]
    if len(channels) < 2:
        return []
    return list(zip(without_bleed(channels, survey.leaks, gains, progress), gains, strict=True))


def surveyed(channels: Sequence[Track]) -> Survey:
    powers = np.stack([np.concatenate([frame_powers(block) for block in channel.blocks()]) for channel in channels])
    powers = uniform_filter1d(powers.astype(np.float64), 5).clip(1e-14)
    peaks = np.quantile(powers, 0.995, axis=1)
    for n in np.flatnonzero(peaks * RARE < peaks.max()).tolist():
        peaks[n] = _peak_of_rare_speech(channels[n], powers[n], peaks[n])
    loud = powers >= peaks[:, None] * 10 ** (-LOUD_DB / 10)
    leaks = np.stack([_leaks_from(n, powers, np.flatnonzero(own)) for n, own in enumerate(loud)], axis=-1)
    most = leaks.max(axis=0)
    kept: list[int] = []
    for n in np.argsort(-peaks).tolist():
        apart = all(most[n, other] * most[other, n] < 10 ** (-APART_DB / 10) for other in kept)
        if apart and peaks[n] > peaks.max() * 10 ** (-EMPTY_DB / 10):
            kept = sorted([*kept, n])
    gains = [gain_for(powers[n, loud[n]]) for n in kept]
    return Survey(kept, gains, loud[kept], leaks[:, kept][..., kept] * (1 - np.eye(len(kept))))


def _peak_of_rare_speech(channel: Track, powers: np.ndarray, usual: float) -> float:
    """Somebody who says one sentence in an hour leaves the usual peak at the level of noise or bleed."""
    bursts = sorted(runs(powers > RARE * usual), key=lambda burst: burst.length)[-MOST_BURSTS:]
    heard = (Span(burst.start * FRAME, burst.end * FRAME).widened(RATE // 2, channel.length) for burst in bursts)
    spoken = (surely_speech(chances_afresh(channel.read(span))) for span in heard)
    return max((powers[slice(*burst)].max() for burst in compress(bursts, spoken)), default=usual)


def _leaks_from(source: int, powers: np.ndarray, loud: np.ndarray) -> np.ndarray:
    """The share of one channel's power that each has after each delay: (delays, channels)."""
    frames = loud[:: len(loud) // MOST_FRAMES + 1]
    later = powers.take(frames + DELAYS[:, None], axis=1, mode="clip")
    return np.quantile(later / powers[source, frames], 0.1, axis=-1).T
