"""Take out mains hum and other steady tones. They pass for a second voice, and make all voices seem alike."""

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d, median_filter

from talkover.audio import RATE, Samples
from talkover.audio.level import LOUD_RMS, frame_powers, gain_for
from talkover.audio.track import Track

WINDOW, HOP = 8192, 2048  # 2 Hz a bin: the mains stay within one, and no voice does
SHORTEST = 4 * RATE
STEADY = 0.2  # a tone is there in all but this share of the time
NEIGHBOURS, STANDS_OUT = 21, 4  # bins, and a tone's magnitude over theirs
FAINTEST_DB = -30  # of all tones together, against the loud frames
MOST_TAKEN = 2  # times a tone's magnitude; whatever passes that is speech


def track_without_hum(track: Track) -> Track:
    result = Track()
    for span in track.spans():
        heard = span.widened(SHORTEST, track.length)
        result.write(span.start, without_hum(track.read(heard))[span.within(heard)])
    return result


def without_hum(samples: Samples) -> Samples:
    """What has no hum stays as it is."""
    if len(samples) < SHORTEST:
        return samples
    centred, taper = torch.from_numpy(samples - samples.mean()), torch.hann_window(WINDOW)
    spectrum = torch.stft(centred, WINDOW, HOP, window=taper, pad_mode="constant", return_complex=True)
    magnitude = spectrum.abs().numpy()
    steady = np.quantile(magnitude, STEADY, axis=1)
    tones = steady * (steady > STANDS_OUT * median_filter(steady, NEIGHBOURS))
    rms = np.sqrt(2 * (tones @ tones) / (WINDOW * float(taper @ taper)))
    if rms * gain_for(frame_powers(samples)) < LOUD_RMS * 10 ** (FAINTEST_DB / 20):
        return samples
    shares = np.minimum(MOST_TAKEN * maximum_filter1d(tones, 3)[:, None] / (magnitude + 1e-20), 1)
    hum = torch.istft(spectrum * torch.from_numpy(shares), WINDOW, HOP, window=taper, length=len(samples))
    return samples - hum.numpy()
