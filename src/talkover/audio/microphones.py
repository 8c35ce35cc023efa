"""Tell whether channels are separate microphones, as on a call or a podcast, and take the bleed out of each."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.signal import ShortTimeFFT

from talkover.audio import RATE, Samples
from talkover.audio.copies import copies_in, without_copies
from talkover.audio.level import FRAME, frame_powers, gain_for
from talkover.audio.spans import Span, runs
from talkover.audio.speech import chances_afresh, surely_speech
from talkover.audio.track import Track

# Two channels are apart if the level between them swings this far, whatever their gains.
APART_DB = 16
LOUD_DB = 15  # frames this near a channel's peak show how it leaks into the others
EMPTY_DB = 45  # a channel this far under the loudest holds nobody
RARE, MOST_BURSTS = 10, 20  # a ratio of powers; and how many of the longest sounds are checked for speech
BLEED_MARGIN = 4  # bleed that came by way of the walls is this much stronger in some bins
OWN_SHARE = 0.4  # a moment in which less of a channel is its own is silenced
# In frames. A line or a loudspeaker sends a voice back up to 0.8 s late, and tracks recorded apart can be out of step.
DELAYS = np.arange(-10, 26)
MOST_FRAMES = 4000
_STFT = ShortTimeFFT.from_window("hann", RATE, 512, 256)


class _Survey(NamedTuple):
    """The channels that are apart from each other."""

    numbers: list[int]
    gains: list[float]  # to the standard level
    loud: np.ndarray  # (channels, frames), true or false
    leaks: np.ndarray  # `leaks[delay, a, b]` is the share of b's power that reaches a


def own_microphones(channels: Sequence[Track]) -> list[tuple[Track, float]]:
    """Each separate microphone at the standard level, with the gain that took it there. Empty if there is but one."""
    if len(channels) < 2 or channels[0].length < RATE // FRAME * FRAME:
        return []
    survey = _surveyed(channels)
    channels, gains = [channels[n] for n in survey.numbers], survey.gains
    if (copies := copies_in(channels, survey.loud, survey.leaks[-DELAYS[0]])).any():
        survey = _surveyed(channels := without_copies(channels, copies))
        # The old gains, since all that is left of a channel may be a codec's noise.
        channels, gains = [channels[n] for n in survey.numbers], [gains[n] for n in survey.numbers]
    return list(zip(_without_bleed(channels, survey.leaks, gains), gains, strict=True)) if len(channels) > 1 else []


def _surveyed(channels: Sequence[Track]) -> _Survey:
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
    return _Survey(kept, gains, loud[kept], leaks[:, kept][..., kept] * (1 - np.eye(len(kept))))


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


def _without_bleed(channels: Sequence[Track], leaks: np.ndarray, gains: Sequence[float]) -> list[Track]:
    tracks = [Track() for _ in channels]
    for span in channels[0].spans():
        heard = span.widened(RATE, channels[0].length)
        spectra = _STFT.stft(np.stack([channel.read(heard) for channel in channels]))
        power = np.abs(spectra) ** 2 + 1e-20
        masks = 1 / (1 + (BLEED_MARGIN * _bleed(power, leaks) / power) ** 2)
        own, whole = (uniform_filter1d(part.sum(axis=1), 9) for part in (masks * power, power))
        open_: Samples = maximum_filter1d(own > OWN_SHARE * whole, 9)
        cleaned = _STFT.istft(spectra * masks * open_[:, None], k1=heard.length)
        for track, samples, gain in zip(tracks, cleaned, gains, strict=True):
            track.write(span.start, samples[span.within(heard)] * gain)
    return tracks


def _bleed(power: np.ndarray, leaks: np.ndarray) -> np.ndarray:
    """What each channel gets from the others."""
    hops = DELAYS * FRAME // _STFT.hop
    lingering = maximum_filter1d(power, 3)  # a true delay lies between two of these
    padded, bleed = np.pad(lingering, ((0, 0), (0, 0), (hops[-1], -hops[0]))), np.zeros_like(power)
    for start, shares in zip(hops[-1] - hops, leaks, strict=True):
        np.maximum(bleed, np.tensordot(shares, padded[..., start : start + power.shape[-1]], 1), out=bleed)
    return bleed
