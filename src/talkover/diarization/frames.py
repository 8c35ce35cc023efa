"""Run a frame-by-frame judge over all the speech in a track, a block at a time."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from talkover.audio import Samples
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.progress import Progress, tracked
from talkover.resume import fingerprint, once
from talkover.separation.neural.spectra import HOP

CONTEXT = 40 * HOP


def frames_of(span: Span) -> slice:
    return slice(span.start // HOP, -(-span.end // HOP))


def flags_of(spans: Sequence[Span], length: int) -> NDArray[np.bool_]:
    """For each frame of a track of `length` samples, whether it lies in one of `spans`."""
    flags = np.zeros(-(-length // HOP), bool)
    for span in spans:
        flags[frames_of(span)] = True
    return flags


def judged(
    judge: Callable[[Samples], Samples],
    columns: int,
    track: Track,
    speech: Sequence[Span],
    stage: str,
    progress: Progress,
    fitted_to: Sequence[str] = (),
) -> Samples:
    """(frames, columns), and zero outside `speech`. `fitted_to` holds the digests of the judge's voices."""

    def verdict(samples: Samples) -> Samples:
        return once((stage, fitted_to, fingerprint(samples)), lambda: {"chances": judge(samples)})["chances"]

    speaking = flags_of(speech, track.length)
    result = np.zeros((len(speaking), columns), np.float32)
    for span in tracked(track.spans(), stage, progress):
        if len(flags := speaking[frames_of(span)]) and flags.any():
            heard = span.widened(CONTEXT, track.length)
            found = verdict(track.read(heard))[(span.start - heard.start) // HOP :]
            result[frames_of(span)] = found[: len(flags)] * flags[:, None]
    return result
