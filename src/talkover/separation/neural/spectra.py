"""The short-time spectra that the networks work on, shaped (..., frames, bins)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from talkover.audio import RATE

HOP = 256
FRAME_RATE = RATE / HOP


def _taper(window: int, device: torch.device) -> Tensor:
    return torch.hann_window(window, device=device).sqrt()


def stft(samples: Tensor, window: int, hop: int = HOP) -> Tensor:
    """Frame t is centred on sample t * hop."""
    taper = _taper(window, samples.device)
    return torch.stft(samples, window, hop, window=taper, pad_mode="constant", return_complex=True).mT


def istft(spectrum: Tensor, length: int) -> Tensor:
    window = 2 * (spectrum.shape[-1] - 1)
    return torch.istft(spectrum.mT, window, HOP, window=_taper(window, spectrum.device), length=length)


def overlap_added(spectrum: Tensor) -> Tensor:
    """As istft, but faded in and out over the first and last window, and without its wait for a GPU to finish."""
    window = 2 * (spectrum.shape[-1] - 1)
    hops = (torch.fft.irfft(spectrum) * (_taper(window, spectrum.device) * (2 * HOP / window))).split(HOP, -1)
    first, *later = (F.pad(hop, (0, 0, n, len(hops) - 1 - n)) for n, hop in enumerate(hops))
    return sum(later, first).flatten(-2)


def consistent(spectrum: Tensor) -> Tensor:
    """The spectrum of the sound that `spectrum` turns into."""
    window = 2 * (spectrum.shape[-1] - 1)
    return torch.fft.rfft(overlap_added(spectrum).unfold(-1, window, HOP) * _taper(window, spectrum.device))


def power_of(spectrum: Tensor) -> Tensor:
    """Several times as fast as abs() ** 2 on a CPU."""
    parts = torch.view_as_real(spectrum).square()
    return parts[..., 0] + parts[..., 1]


def mel_filters(bins: int, bands: int, device: torch.device, low_hz: float = 0, high_hz: float = RATE / 2) -> Tensor:
    """(bins, bands) triangles that each sum to one, evenly spaced on Whisper's mel scale."""
    hz = torch.linspace(0, RATE / 2, bins, device=device)
    mels = hz.clamp_max(1000) * 0.015 + 14.545 * (hz / 1000).clamp_min(1).log()
    low, high = (min(edge, 1000) * 0.015 + 14.545 * math.log(max(edge / 1000, 1)) for edge in (low_hz, high_hz))
    place = (mels - low) / (high - low) * (bands + 1)
    triangles = (1 - (place[:, None] - torch.arange(1, bands + 1, device=device)).abs()).clamp_min(0)
    return triangles / triangles.sum(0)
