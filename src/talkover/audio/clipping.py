"""Restore the peaks that a recorder cut off. Clipping mixes voices in a way that no mask can take apart."""

import numpy as np
import torch
import torch.nn.functional as F

from talkover.audio import Samples
from talkover.audio.track import Track
from talkover.progress import Progress, tracked

LEAST_SHARE = 0.001  # of a block's samples, on one side; less clipping does no harm
LEVELS = np.linspace(0.63, 1.03, 11)  # as shares of the peaks' height; resampling and codecs blur a flat top
QUIETEST = 0.02  # of full scale; lower down, samples pile up at the steps of their rounding
PILE_UP = 1.3  # unclipped speech has fewer samples at each higher level
CHANCE_COUNT = 500  # samples that one loud vowel can put at one level
WINDOW, HOP, CONTEXT = 1024, 256, 4096
ROUNDS, MOMENTUM = 30, 0.85
THRESHOLDS = (0.7, 0.015)  # in the first and the last round, as shares of the ceiling


def restore_peaks(track: Track, progress: Progress) -> None:
    """In place. A block that is not clipped stays as it is."""
    limits = {
        span: (-_ceiling(-block), _ceiling(block)) for span, block in zip(track.spans(), track.blocks(), strict=True)
    }
    clipped = [span for span in limits if np.isfinite(limits[span]).any()]
    for span in tracked(clipped, "Restoring clipped peaks", progress):
        heard = span.widened(CONTEXT, track.length)
        track.write(span.start, _declipped(track.read(heard), *limits[span])[span.within(heard)])


def _ceiling(samples: Samples) -> float:
    """The level from which samples count as cut off, or infinity if they pile up at none."""
    middle = float(samples.mean())
    height = np.quantile(samples, 1 - LEAST_SHARE) - middle
    if height < QUIETEST:
        return np.inf
    edges = middle + height * LEVELS
    counts = np.histogram(samples, edges)[0]
    piles = (counts + CHANCE_COUNT) / (np.minimum.accumulate(counts) + CHANCE_COUNT)
    return float(edges[counts[: piles.argmax()].argmin()]) if piles.max() > PILE_UP else np.inf


def _declipped(samples: Samples, low: float, high: float) -> Samples:
    """Seek a signal with a sparse spectrum that equals `samples` between the limits, and passes them outside.

    The shrinkage is the persistent empirical Wiener rule of Siedenburg, Kowalski and Dörfler (2014).
    """
    known, taper = torch.from_numpy(samples), torch.hann_window(WINDOW)
    least, most = known.where(known > low, -torch.inf), known.where(known < high, torch.inf)
    height = min(high - samples.mean(), samples.mean() - low)
    estimate = previous = known
    for threshold in np.geomspace(*THRESHOLDS, ROUNDS) * height * WINDOW**0.5:
        ahead = (estimate + MOMENTUM * (estimate - previous)).clamp(least, most)
        spectrum = torch.stft(ahead, WINDOW, HOP, window=taper, pad_mode="constant", return_complex=True)
        power = F.avg_pool1d(spectrum.real.square() + spectrum.imag.square(), 3, 1, 1)
        sparse = spectrum * (1 - threshold**2 / power).clamp_min(0)
        previous, estimate = estimate, torch.istft(sparse, WINDOW, HOP, window=taper, length=len(known))
    return estimate.clamp(least, most).numpy()
