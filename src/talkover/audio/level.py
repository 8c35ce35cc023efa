"""Loudness, measured so that pauses and clicks do not count."""

import numpy as np

from talkover.audio import Samples

FRAME = 512
LOUD_RMS = 0.09  # of the loud frames, at the standard level; speech then has an RMS of about 0.05
MAX_GAIN = 1000.0
FAINT, MOST_RAISED = 0.25, 30  # as shares of the standard level, and of a sound's own


def frame_powers(samples: Samples) -> Samples:
    """The power of each whole frame, without its offset."""
    return samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME).var(axis=1)


def gain_for(powers: Samples) -> float:
    """The gain that brings frames of these powers to the standard level."""
    if not len(powers):
        return 1.0
    sounding = powers[powers >= np.quantile(powers, 0.995) * 1e-3]
    return float(min(LOUD_RMS / np.sqrt(np.quantile(sounding, 0.85) + 1e-20), MAX_GAIN))


def at_standard_level(samples: Samples) -> Samples:
    return (samples - samples.mean()) * np.float32(gain_for(frame_powers(samples)))


def audible(samples: Samples) -> Samples:
    """Raised, if they are faint. One part of a recording can lie far under the parts that set its level."""
    return samples * np.float32(np.clip(FAINT * gain_for(frame_powers(samples)), 1, MOST_RAISED))
