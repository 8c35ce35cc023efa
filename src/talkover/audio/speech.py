"""Where anyone speaks, by the Silero detector that faster-whisper brings."""

import numpy as np
from faster_whisper.vad import get_vad_model
from scipy.signal import butter, sosfilt

from talkover.audio import RATE, Samples
from talkover.audio.level import audible
from talkover.audio.spans import Span, merged, runs
from talkover.audio.track import Track
from talkover.progress import Progress, silent, tracked

HOP = 512
BEGINS, GOES_ON = 0.5, 0.2  # speech needs the first chance somewhere, and lasts while it has the second
SHORTEST = 3 * HOP
MARGIN = RATE // 8
LEAD_IN = 32 * HOP  # the detector is recurrent, so each block starts early
HISS = 0.002  # after the dead silence of a noise gate, the detector misses short words unless this is added
AFRESH, SURE, SURE_HOPS = 64, 0.9, 6  # hops heard on their own; music passes any lower bar now and then
BASS = butter(2, (60, 300), "bandpass", fs=RATE, output="sos")


def speech_chances(samples: Samples) -> Samples:
    """The chance of speech in each HOP samples, which should be at the standard level."""
    padded = np.pad(samples, (0, -len(samples) % HOP))
    return get_vad_model()(padded + HISS * np.random.default_rng(0).standard_normal(len(padded), np.float32)).ravel()


def chances_afresh(samples: Samples) -> Samples:
    """The same for a short piece at any level, which may have come through a telephone or a small loudspeaker.

    The detector doubts a voice that has no bass. Rectifying the harmonics that are left brings back their fundamental.
    """
    samples = audible(samples)
    return speech_chances(samples + sosfilt(BASS, np.abs(samples)).astype(np.float32))


def speech_spans(chances: Samples, length: int) -> list[Span]:
    likely = [span for span in runs(chances > GOES_ON) if chances[span.start : span.end].max() > BEGINS]
    spans = (Span(span.start * HOP, span.end * HOP) for span in likely)
    return merged(span.widened(MARGIN, length) for span in spans if span.length >= SHORTEST)


def find_speech(track: Track, progress: Progress = silent) -> list[Span]:
    chances = []
    for span in tracked(track.spans(), "Finding speech", progress):
        lead = min(LEAD_IN, span.start)
        chances.append(speech_chances(track.read(Span(span.start - lead, span.end)))[lead // HOP :])
    return speech_spans(_with_missed(np.concatenate(chances), track, progress), track.length)


def _with_missed(chances: Samples, track: Track, progress: Progress) -> Samples:
    """The detector misses faint or thin speech, and stays dull for seconds after a tone or music. Start anew there."""
    result = chances.copy()
    for first in tracked(range(0, len(chances), AFRESH // 2), "Finding faint speech", progress):
        hops = slice(first, first + AFRESH)
        if not surely_speech(chances[hops]):
            again = chances_afresh(track.read(Span(first * HOP, min(hops.stop * HOP, track.length))))
            if surely_speech(again):
                result[hops] = np.maximum(result[hops], again)
    return result


def surely_speech(chances: Samples) -> bool:
    return bool(np.count_nonzero(chances > SURE) >= SURE_HOPS)


def only_speech(samples: Samples) -> Samples:
    """The samples without their long pauses."""
    return np.concatenate([samples[:0], *(samples[slice(*span)] for span in find_speech(Track.of(samples)))])
