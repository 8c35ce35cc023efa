"""Resemblyzer's speaker encoder (Apache-2.0), run from the weights in its wheel. It teaches ours, and is its yardstick.

Its package needs libraries that no longer install, so fetch the wheel alone: pip download --no-deps resemblyzer
"""

import io
import zipfile
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers.audio_utils import mel_filter_bank

from talkover.audio import RATE
from talkover.separation.neural.spectra import power_of

PART_FRAMES, PART_STEP = 160, 70
RMS = 0.04


def slaney_filters(bands: int) -> Tensor:
    """(bands, bins), as both Resemblyzer and Whisper have them."""
    return torch.tensor(mel_filter_bank(201, bands, 0, RATE / 2, RATE, "slaney", "slaney").T).float()


def slaney_mel(samples: Tensor, filters: Tensor) -> Tensor:
    taper = torch.hann_window(400, device=samples.device)
    return filters @ power_of(torch.stft(samples, 400, 160, window=taper, return_complex=True))


class Teacher(nn.Module):
    filters: Tensor

    def __init__(self, wheel: Path) -> None:
        super().__init__()
        self.lstm, self.linear = nn.LSTM(40, 256, 3, batch_first=True), nn.Linear(256, 256)
        with zipfile.ZipFile(wheel) as archive:
            saved = torch.load(io.BytesIO(archive.read("resemblyzer/pretrained.pt")), "cpu", weights_only=True)
        self.load_state_dict({name: saved["model_state"][name] for name in self.state_dict()})
        self.register_buffer("filters", slaney_filters(40))

    @torch.no_grad()
    def forward(self, clips: Tensor, step: int = PART_STEP) -> Tensor:
        """The mean embedding of the 1.6 s parts of each of `clips`, which is (batch, samples)."""
        clips = clips * RMS / (clips.std(-1, keepdim=True) + 1e-9)
        parts = slaney_mel(clips, self.filters).unfold(2, PART_FRAMES, step).permute(0, 2, 3, 1)
        last = self.lstm(parts.flatten(0, 1))[0][:, -1]
        embeddings = F.normalize(F.relu(self.linear(last)).float(), dim=-1)
        return F.normalize(embeddings.unflatten(0, parts.shape[:2]).mean(1), dim=-1)
