"""Cancel a late echo, such as a loudspeaker at the far end of a call sends back. It passes for a second voice."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.signal import fftconvolve
from torch import Tensor

from talkover.audio import RATE, Samples

SHORTEST = 4 * RATE
MOST_ECHOES = 2  # each party can have one of its own
SEEKING_WINDOW, SEEKING_HOP, SEEKING_BINS = 512, 128, slice(8, 120)  # what a telephone passes
EARLIEST, LATEST = 10, 190  # hops, or 0.08 to 1.5 s; what comes sooner is a room's sound
STANDS_OUT, BY_CHANCE = 0.025, 0.1  # a correlation; and what one second of speech can reach without any echo
WINDOW, HOP = 1024, 256
TAPS = range(-1, 7)  # frames after the delay
ROOM_TAPS = range(-4, 12)  # the same, around a delay that is known only roughly
PIECE = 512  # frames with one filter; the two ends' clocks drift apart
ROUNDS, FLOOR = 3, 1e-3
GATE_FRAMES, MOST_GAIN = 15, 3


def without_echo(samples: Samples) -> Samples:
    """What has no echo stays as it is."""
    taper = torch.hann_window(WINDOW)
    for _ in range(MOST_ECHOES):
        if len(samples) < SHORTEST or not (delay := echo_delay(samples)):
            break
        heard = torch.stft(torch.from_numpy(samples), WINDOW, HOP, window=taper, return_complex=True)
        direct = _cancelled(heard, round(delay / HOP))
        samples = torch.istft(direct, WINDOW, HOP, window=taper, length=len(samples)).numpy()
    return samples


def without_echo_of(source: Samples, samples: Samples, delay: int) -> Samples:
    """Where the sound that the loudspeaker played is at hand. It comes back about `delay` samples later.

    Both must be about as loud. The damping then keeps a faint return of the near voice from cancelling that voice.
    """
    taper, both = torch.hann_window(WINDOW), torch.from_numpy(np.stack([np.roll(source, delay), samples]))
    played, heard = torch.stft(both, WINDOW, HOP, window=taper, pad_mode="constant", return_complex=True)
    earlier = F.pad(played, (ROOM_TAPS[-1], -ROOM_TAPS[0])).unfold(1, len(ROOM_TAPS), 1)
    direct, floor = heard, FLOOR * _power(heard).mean() + 1e-12
    for _ in range(ROUNDS):
        trust = 1 / (F.avg_pool2d(_power(direct)[None], 5, 1, 2)[0] + floor)
        direct = heard - _predicted(heard, earlier, trust, torch.ones(heard.shape[1]))
    return torch.istft(direct, WINDOW, HOP, window=taper, length=len(samples)).numpy()


def echo_delay(samples: Samples) -> int | None:
    """In samples. The fine grain of a spectrogram never recurs, unless the very same sound does."""
    taper = torch.hann_window(SEEKING_WINDOW)
    spectrum = torch.stft(torch.from_numpy(samples), SEEKING_WINDOW, SEEKING_HOP, window=taper, return_complex=True)
    power = _power(spectrum[SEEKING_BINS]).numpy()
    log = np.log(power + 1e-5 * power.mean() + 1e-20)
    grain = np.diff(log - uniform_filter1d(log, 7, axis=0))
    recurring = fftconvolve(grain, grain[:, ::-1], axes=1).sum(axis=0)[grain.shape[1] - 1 :][: 2 * LATEST]
    peaks = (recurring - median_filter(recurring, 9))[EARLIEST:LATEST] / (recurring[0] + 1e-20)
    if peaks.max() < max(STANDS_OUT, BY_CHANCE * (RATE / len(samples)) ** 0.5):
        return None
    return (EARLIEST + int(peaks.argmax())) * SEEKING_HOP


def _cancelled(heard: Tensor, delay: int) -> Tensor:
    """Subtract what earlier frames predict, as far as that fits each moment: often only one party has an echo.

    `heard` is (bins, frames). Weighing by inverse power is as in Nakatani et al.'s dereverberation (2010).
    """
    direct, gate = heard, torch.ones(heard.shape[1])
    for round_ in range(ROUNDS):
        earlier = F.pad(direct, (delay + TAPS[-1], 0)).unfold(1, len(TAPS), 1)[:, : heard.shape[1]]
        likely_echo = 0.1 * 0.3**round_ * _power(earlier[..., TAPS[-1]])  # or the first filters come out far too weak
        trust = 1 / (F.avg_pool2d((_power(direct) + likely_echo)[None], 5, 1, 2)[0] + FLOOR * _power(heard).mean())
        echo = _predicted(heard, earlier, trust * gate, gate)
        fit, size = ((trust * part).sum(0, keepdim=True) for part in ((heard * echo.conj()).real, _power(echo)))
        fit, size = F.avg_pool1d(torch.cat([fit, size]), GATE_FRAMES, 1, GATE_FRAMES // 2)
        gate = (fit / (size + 1e-3)).clamp(0, MOST_GAIN)
        direct = heard - gate * echo
    return direct


def _predicted(heard: Tensor, earlier: Tensor, weights: Tensor, gate: Tensor) -> Tensor:
    """By least squares for each bin, in half-overlapping pieces. `earlier` is (bins, frames, taps)."""
    echo, taper = torch.zeros_like(heard), torch.hann_window(PIECE)
    for start in range(-PIECE // 2, heard.shape[1], PIECE // 2):
        piece = slice(max(start, 0), min(start + PIECE, heard.shape[1]))
        weighted = (earlier[:, piece] * weights[:, piece, None]).mH
        moments = weighted @ (earlier[:, piece] * gate[piece, None])
        damping = torch.diag_embed(1e-3 * moments.diagonal(0, 1, 2) + 1)
        filters = torch.linalg.solve(moments + damping, weighted @ heard[:, piece, None])
        echo[:, piece] += (earlier[:, piece] @ filters)[..., 0] * taper[piece.start - start : piece.stop - start]
    return echo


def _power(spectrum: Tensor) -> Tensor:
    return spectrum.real.square() + spectrum.imag.square()
