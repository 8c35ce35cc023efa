"""Resemblyzer's speaker encoder (Apache-2.0), run from the weights in its wheel. It teaches ours, and is its yardstick.

Its package needs libraries that no longer install, so fetch the wheel alone: pip download --no-deps resemblyzer
"""

import hashlib
import io
import zipfile
from pathlib import Path

import torch
import torch.nn.functional as F
from faster_whisper.feature_extractor import FeatureExtractor
from torch import Tensor, nn

from talkover.audio import RATE

PART_FRAMES, PART_STEP = 160, 70
RMS = 0.04
WEIGHTS_SHA256 = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"


class Teacher(nn.Module):
    filters: Tensor

    def __init__(self, wheel: Path) -> None:
        super().__init__()
        self.lstm, self.linear = nn.LSTM(40, 256, 3, batch_first=True), nn.Linear(256, 256)
        with zipfile.ZipFile(wheel) as archive:
            pickled = archive.read("resemblyzer/pretrained.pt")
        # PyTorch reads a file this old only as a pickle that may run code, so it must be the one that we know.
        if hashlib.sha256(pickled).hexdigest() != WEIGHTS_SHA256:
            raise ValueError(f"{wheel} does not hold the weights of Resemblyzer 0.1.4")
        saved = torch.load(io.BytesIO(pickled), "cpu", weights_only=False)
        self.load_state_dict({name: saved["model_state"][name] for name in self.state_dict()})
        self.register_buffer("filters", torch.tensor(FeatureExtractor.get_mel_filters(RATE, 400, 40)).float())

    @torch.no_grad()
    def forward(self, clips: Tensor, step: int = PART_STEP) -> Tensor:
        """The mean embedding of the 1.6 s parts of each of `clips`, which is (batch, samples)."""
        clips = clips * RMS / (clips.std(-1, keepdim=True) + 1e-9)
        taper = torch.hann_window(400, device=clips.device)
        mel = self.filters @ torch.stft(clips, 400, 160, window=taper, return_complex=True).abs().square()
        parts = mel.unfold(2, PART_FRAMES, step).permute(0, 2, 3, 1)
        last = self.lstm(parts.flatten(0, 1))[0][:, -1]
        embeddings = F.normalize(F.relu(self.linear(last)).float(), dim=-1)
        return F.normalize(embeddings.unflatten(0, parts.shape[:2]).mean(1), dim=-1)
