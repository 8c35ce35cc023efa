"""Where anyone speaks, by the Silero detector that faster-whisper brings."""

import numpy as np
from faster_whisper.vad import get_vad_model

from talkover.audio import RATE, Samples
from talkover.audio.spans import Span, merged, runs
from talkover.audio.track import Track
from talkover.progress import Progress, silent, tracked

HOP = 512
BEGINS, GOES_ON = 0.5, 0.2  # speech needs the first chance somewhere, and lasts while it has the second
SHORTEST = 3 * HOP
MARGIN = RATE // 8
LEAD_IN = 32 * HOP  # the detector is recurrent, so each block starts early
HISS = 0.002  # after the dead silence of a noise gate, the detector misses short words unless this is added


def speech_chances(samples: Samples) -> Samples:
    """The chance of speech in each HOP samples, which should be at the standard level."""
    padded = np.pad(samples, (0, -len(samples) % HOP))
    return get_vad_model()(padded + HISS * np.random.default_rng(0).standard_normal(len(padded), np.float32)).ravel()


def speech_spans(chances: Samples, length: int) -> list[Span]:
    likely = [span for span in runs(chances > GOES_ON) if chances[span.start : span.end].max() > BEGINS]
    spans = (Span(span.start * HOP, span.end * HOP) for span in likely)
    return merged(span.widened(MARGIN, length) for span in spans if span.length >= SHORTEST)


def find_speech(track: Track, progress: Progress = silent) -> list[Span]:
    chances = []
    for span in tracked(track.spans(), "Finding speech", progress):
        lead = min(LEAD_IN, span.start)
        chances.append(speech_chances(track.read(Span(span.start - lead, span.end)))[lead // HOP :])
    return speech_spans(np.concatenate(chances), track.length)


def only_speech(samples: Samples) -> Samples:
    """The samples without their long pauses."""
    spans = speech_spans(speech_chances(samples), len(samples))
    return np.concatenate([samples[:0], *(samples[span.start : span.end] for span in spans)])
