"""From samples to what Whisper's decoder is shown."""

from dataclasses import dataclass

import ctranslate2
import numpy as np
import torch
from faster_whisper import WhisperModel

from talkover.audio import Samples
from talkover.audio.features import FEATURE_HOP

WINDOW_FRAMES = 3000
STEP_RATE = 50  # of the encoder's output, and of timestamps


@dataclass(frozen=True)
class WhisperFrontEnd:
    filters: Samples  # (bands, 201)

    @property
    def name(self) -> str:
        return f"whisper-{len(self.filters)}"

    def log_mel(self, samples: Samples) -> Samples:
        taper = torch.hann_window(400)
        spectrum = torch.stft(
            torch.tensor(samples), 400, FEATURE_HOP, window=taper, pad_mode="constant", return_complex=True
        )
        mel = torch.from_numpy(self.filters) @ spectrum[:, : len(samples) // FEATURE_HOP].abs().square()
        return mel.clamp_min(1e-10).log().T.numpy()


def as_window(log_mel: Samples) -> Samples:
    """Whisper's own scaling, on a window padded with silence."""
    scaled = np.full((log_mel.shape[1], WINDOW_FRAMES), -10, np.float32)
    scaled[:, : len(log_mel)] = log_mel.T / np.log(10)
    return (np.maximum(scaled, scaled.max() - 8) + 4) / 4


def encode(model: WhisperModel, log_mel: Samples) -> Samples:
    """(1, steps, width), with a step for every two frames of the window."""
    return np.array(model.encode(as_window(log_mel)).to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32))


def stacked(encoded: list[Samples]) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.concatenate(encoded))
