"""The short-time spectra that the networks work on, shaped (..., frames, bins)."""

import torch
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


def power_of(spectrum: Tensor) -> Tensor:
    """Several times as fast as abs() ** 2 on a CPU."""
    parts = torch.view_as_real(spectrum).square()
    return parts[..., 0] + parts[..., 1]


def mel_filters(bins: int, bands: int, low_hz: float = 0, high_hz: float = RATE / 2) -> Tensor:
    """(bins, bands) triangles that each sum to one, evenly spaced on Whisper's mel scale."""
    hz = torch.linspace(0, RATE / 2, bins)

    def mel(hz: Tensor) -> Tensor:
        return torch.where(hz < 1000, hz * 0.015, 15 + 14.545 * (hz.clamp_min(1) / 1000).log())

    low, high = mel(torch.tensor([float(low_hz), high_hz])).tolist()
    place = (mel(hz) - low) / (high - low) * (bands + 1)
    triangles = (1 - (place[:, None] - torch.arange(1, bands + 1)).abs()).clamp_min(0)
    return triangles / triangles.sum(0)
