"""Turn down loud rumble, from wind, an engine or a hand on the recorder. It sets the level, and buries the voices."""

import numpy as np
from scipy.signal import butter, sosfiltfilt

from talkover.audio import RATE, Samples

UNDER_ANY_VOICE = butter(8, 65, fs=RATE, output="sos")
LOUD_DB, LEFT_DB = -13, -25  # against the rest; the networks do worse with none at all, which they never heard
SHORTEST = RATE // 2


def without_rumble(samples: Samples) -> Samples:
    """What has little rumble stays as it is."""
    if len(samples) < SHORTEST:
        return samples
    rumble = sosfiltfilt(UNDER_ANY_VOICE, samples - samples.mean()).astype(np.float32)
    own, rest = float(rumble.std()), float((samples - rumble).std())
    if own <= rest * 10 ** (LOUD_DB / 20):
        return samples
    return samples - rumble * (1 - rest / own * 10 ** (LEFT_DB / 20))
