"""Tell people apart by where they sit. A room leaves a fine ripple on the spectrum, and another for each place in it.

The ripple counts only where the recording shows it to be steady. Close microphones and restless people leave none.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.special import expit, logit

from talkover.audio import RATE, Samples
from talkover.audio.spans import Span, runs
from talkover.audio.track import Track
from talkover.diarization.frames import flags_of
from talkover.diarization.prints import unit
from talkover.separation.neural.spectra import HOP, power_of, stft

WINDOW, STRIDE = 2048, 2  # the stride is in the network's frames
BINS = slice(60, 1000)  # 470 to 7,800 Hz; lower down, a voice's own harmonics leave a ripple
FINER_THAN_BINS = 9
QUIET = 0.05  # of the mean power
STEADY = 0.3  # cosine between the ripples of two windows from one place
APART = 0.15  # the same, from two places
MOSTLY, THROUGHOUT = 0.5, 0.8  # of the windows
ONE_VOICE = 0.25  # how much more alike than others two prints are, if their windows share a ripple
MOST_COMPARED, MOST_PIECES = 1000, 100
SMOOTH_FRAMES, NEARBY_FRAMES = 25, 31
ABSENT, DOUBTFUL, PRESENT = 0.12, 0.24, 0.36  # a seat's share of the spectrum
INTRUDING = 0.28  # speech with this much of another seat is no solo
EXPLAINED = (0.5, 0.8)  # the other seats' shares, from where they start to rule a voice out to where they do
LOG_ODDS, SUREST = 6, 0.98  # so that a seat can overrule the network


def frame_ripples(samples: Samples) -> Samples:
    """(frames, bins), with a frame every STRIDE * HOP samples. Those of quiet frames are zero."""
    power = power_of(stft(torch.tensor(samples), WINDOW, STRIDE * HOP)).numpy()
    log, levels = np.log(power + 1e-6 * power.mean() + 1e-20), power.mean(axis=1, keepdims=True)
    return (log - uniform_filter1d(log, FINER_THAN_BINS))[:, BINS] * (levels > QUIET * levels.mean())


def ripples_of(clips: Iterable[Samples]) -> Samples:
    """A row of unit length for each clip."""
    rows = [frame_ripples(clip).mean(axis=0) for clip in clips]
    return unit(np.array(rows, np.float32).reshape(-1, BINS.stop - BINS.start))


def tells_apart(ripples: Samples, prints: Samples) -> bool:
    """Whether most windows, in order of time, have the ripple of a distant one, while not all have the same.

    A ripple that comes and goes must do so with a voice, or it is that of a noise such as typing.
    """
    some, voices = (rows[:: len(rows) // MOST_COMPARED + 1] for rows in (ripples, prints))
    if len(some) < 8:
        return False
    cosines, distant = np.triu(some @ some.T, 3), np.triu_indices(len(some), 3)
    steady = np.mean(np.maximum(cosines.max(axis=0), cosines.max(axis=1)) > STEADY)
    if steady <= MOSTLY or np.quantile(cosines[distant], 0.05) >= APART:
        return False
    alike, shared = (voices @ voices.T)[distant], cosines[distant] > STEADY
    return bool(steady > THROUGHOUT or np.median(alike[shared]) > np.median(alike[~shared]) + ONE_VOICE)


def each_in_a_seat(ripples: Sequence[Samples]) -> bool:
    """Whether each person's windows have a steady ripple, and one of their own."""
    means = np.stack([own.mean(axis=0) for own in ripples])
    chance = np.array([2 / len(own) for own in ripples])  # windows overlap by half
    steady = np.square(means).sum(axis=1) - chance > 0.7 * STEADY * (1 - chance)
    return len(means) > 1 and bool(steady.all() and np.triu(unit(means) @ unit(means).T, 1).max() < 0.5)


def seat_of(track: Track, alone: Sequence[Span]) -> Samples:
    """The mean ripple of one person's speech."""
    pieces = [piece for span in alone for piece in span.pieces(2 * RATE)]
    frames = np.concatenate([frame_ripples(track.read(piece)) for piece in pieces[:: len(pieces) // MOST_PIECES + 1]])
    return frames.sum(axis=0) / max(np.count_nonzero(frames.any(axis=1)), 1)


def shares_of(seats: Samples, samples: Samples) -> Samples:
    """How much of the spectrum each seat fills, near one for a voice alone: (the network's frames, seats)."""
    shares = np.repeat(frame_ripples(samples) @ np.linalg.pinv(seats), STRIDE, axis=0)
    return uniform_filter1d(shares, SMOOTH_FRAMES, axis=0)


def hinted_by_seat(shares: Samples, person: int, length: int) -> list[Span]:
    """Where a seat shows faintly and no other does. A seat taken from a few words is too noisy to show more."""
    others = np.delete(shares, person, axis=1).max(axis=1)
    return _lasting((shares[:, person] > ABSENT) & (others < INTRUDING), length)


def alone_by_seat(shares: Samples, person: int, seemingly_alone: Sequence[Span], length: int) -> list[Span]:
    """Where no other seat is heard, and either the person's is, or they seemed alone wherever they were."""
    others = maximum_filter1d(np.delete(shares, person, axis=1).max(axis=1), NEARBY_FRAMES)
    own = (maximum_filter1d(shares[:, person], NEARBY_FRAMES) > EXPLAINED[0]) | flags_of(seemingly_alone, length)
    return _lasting(own & (others < INTRUDING), length)


def _lasting(flags: NDArray[np.bool_], length: int) -> list[Span]:
    return [span.widened(0, length) for span in runs(flags, HOP) if span.length >= RATE // 2]


def with_seats(chances: Samples, shares: Samples) -> Samples:
    """Both are (frames, voices). Where the seats leave speech unexplained, somebody moved: nobody is ruled out."""
    others = maximum_filter1d(shares.sum(axis=1, keepdims=True) - shares, 2 * NEARBY_FRAMES, axis=0)
    present = np.interp(shares, (DOUBTFUL, PRESENT), (0, 1))
    absent = np.interp(maximum_filter1d(shares, NEARBY_FRAMES, axis=0), (ABSENT, PRESENT), (1, 0))
    evidence = present - absent * np.interp(others, EXPLAINED, (0, 1))
    return expit(logit(chances.clip(1 - SUREST, SUREST)) + LOG_ODDS * evidence).astype(np.float32)
