"""Take out of each microphone what it hears of the others."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.signal import ShortTimeFFT

from talkover.audio import RATE, Samples
from talkover.audio.cleaning import CONTEXT
from talkover.audio.echo import without_echo_of
from talkover.audio.level import FRAME
from talkover.audio.track import Track
from talkover.progress import Progress, tracked

BLEED_MARGIN = 4  # bleed that came by way of the walls is this much stronger in some bins
OWN_SHARE = 0.4  # a moment in which less of a channel is its own is silenced
LOUD_ECHO, NO_ECHO = 0.03, 1e-4  # shares of a channel's power that reach another, with both at the standard level
ECHO_LEFT = 0.1  # of its power, once it is cancelled; loudspeakers distort, and clocks drift
# In frames. A line or a loudspeaker sends a voice back up to 0.8 s late, and tracks recorded apart can be out of step.
DELAYS = np.arange(-10, 26)
_STFT = ShortTimeFFT.from_window("hann", RATE, 512, 256)


def without_bleed(
    channels: Sequence[Track], leaks: np.ndarray, gains: Sequence[float], progress: Progress
) -> list[Track]:
    """At the standard level, by `gains`. `leaks[delay, a, b]` is the share of b's power that reaches a.

    What goes loudly one way and not back is cancelled first, since a mask would take the speech under it too.
    """
    most, cancelled = leaks.max(axis=0) * np.divide.outer(gains, gains) ** 2, list(channels)
    played = (most > LOUD_ECHO) & (most.T < NO_ECHO)
    for heard, source in np.argwhere(played).tolist():
        delay = int(DELAYS[leaks[:, heard, source].argmax()]) * FRAME
        cancelled[heard] = _cancelled(cancelled[heard], channels[source], gains[source] / gains[heard], delay, progress)
    return _masked(cancelled, np.where(played, ECHO_LEFT * leaks, leaks), gains, progress)


def _cancelled(microphone: Track, source: Track, source_gain: float, delay: int, progress: Progress) -> Track:
    result = Track()
    for span in tracked(microphone.spans(), "Cancelling echo", progress):
        heard = span.widened(CONTEXT, microphone.length)
        rest = without_echo_of(source.read(heard) * np.float32(source_gain), microphone.read(heard), delay)
        result.write(span.start, rest[span.within(heard)])
    return result


def _masked(channels: Sequence[Track], leaks: np.ndarray, gains: Sequence[float], progress: Progress) -> list[Track]:
    tracks = [Track() for _ in channels]
    for span in tracked(channels[0].spans(), "Taking out bleed", progress):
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
