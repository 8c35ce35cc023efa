"""Voice prints: the speaker encoder's view of short windows of speech."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice

import numpy as np
import torch

from talkover.audio import RATE, Samples
from talkover.audio.colour import with_cuts
from talkover.audio.rooms import in_a_room
from talkover.audio.spans import Span
from talkover.diarization.encoder import SIZE, SpeakerEncoder, mel_power
from talkover.entries import Arrays
from talkover.voices.fitted import fitted
from talkover.voices.voice import Voice
from talkover.weights import digest_of, with_weights

WINDOW, STEP = 2 * RATE, RATE
VOICE_SECONDS, ROOM_SECONDS = 60, 20
ROOM_DECAYS, ROOMS_WEIGHT = (0.3, 0.5, 0.8), 2
AT_ONCE = 32


@cache
def _encoder() -> SpeakerEncoder:
    return with_weights(SpeakerEncoder(), "encoder")


def unit(vectors: Samples) -> Samples:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def lead_of(cosines: Samples, voice: int) -> Samples:
    """How much more a print is like one voice than like any other. `cosines` is (..., voices)."""
    return cosines[..., voice] - np.delete(cosines, voice, axis=-1).max(axis=-1)


def windows_in(spans: Sequence[Span]) -> list[Span]:
    """Overlapping windows that cover each span. A short span is one window."""
    windows = []
    for span in spans:
        spare = max(span.length - WINDOW, 0)
        starts = np.linspace(span.start, span.start + spare, round(spare / STEP) + 1).astype(int).tolist()
        windows += [Span(start, min(start + WINDOW, span.end)) for start in starts]
    return windows


@torch.no_grad()
def prints_of(clips: Iterable[Samples], length: int = WINDOW) -> Samples:
    """A row of unit length for each clip, which is repeated or cut to `length`."""
    waiting, rows = iter(clips), [np.zeros((0, SIZE), np.float32)]
    while batch := [np.resize(clip, length) for clip in islice(waiting, AT_ONCE)]:
        rows.append(_encoder()(mel_power(torch.from_numpy(np.stack(batch)))).numpy())
    return np.concatenate(rows)


def print_of_speech(samples: Samples) -> Samples:
    return unit(prints_of(samples[slice(*window)] for window in windows_in([Span(0, len(samples))])).mean(axis=0))


def print_of_voice(voice: Voice) -> Samples:
    recipe = (2, digest_of("encoder"))
    return fitted("print", [voice], recipe, lambda: {"print": print_of_speech(voice.speech(VOICE_SECONDS))})["print"]


def print_anywhere(voice: Voice) -> Samples:
    """For knowing a voice again in another room: the mean of its prints as it was enrolled and in simulated ones."""

    def learn() -> Arrays:
        rng, speech = np.random.default_rng(0), voice.cut_by(()).speech(ROOM_SECONDS)
        cuts = voice.clips[0].cuts  # come last, since a line also cuts the room's noise
        elsewhere = [print_of_speech(with_cuts(in_a_room(rng, speech, decay), cuts)) for decay in ROOM_DECAYS]
        return {"print": unit(print_of_voice(voice) + np.mean(elsewhere, axis=0) * ROOMS_WEIGHT)}

    return fitted("print-anywhere", [voice], (3, digest_of("encoder")), learn)["print"]
