"""How near a separated signal is to its source."""

import numpy as np

from talkover.audio import Samples


def si_sdr(estimate: Samples, source: Samples) -> float:
    """Scale-invariant signal-to-distortion ratio in dB (Le Roux et al., 2019), held within ±100."""
    found, wanted = (signal.astype(np.float64) - signal.mean(dtype=np.float64) for signal in (estimate, source))
    target = wanted * (found @ wanted) / (wanted @ wanted + 1e-30)
    ratio = (target @ target) / (np.sum((found - target) ** 2) + 1e-30)
    return float(10 * np.log10(np.clip(ratio, 1e-10, 1e10)))
