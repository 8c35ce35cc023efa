"""Whisper's encoder as a judge: how differently it hears a separated voice and the clean one."""

from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from talkover.separation.neural.optimiser import half_precision
from training.recorded import fused
from training.teacher import slaney_filters, slaney_mel

WINDOW_FRAMES = 3000
RMS = 0.05
FLOOR = 3e-6  # about 40 dB under the mean of speech at that level
HEAD = 64


class Listener:
    """Transformers' own encoder would do, but for its checks, which a GPU cannot record."""

    def __init__(self, model: Path, device: str) -> None:
        """`model` is the model.safetensors of a Whisper from Hugging Face."""
        stored = load_file(model, device)
        self.weights = {name.split("encoder.")[1]: stored[name].float() for name in stored if "encoder." in name}
        self.depth = sum(name.endswith("fc1.bias") for name in self.weights)
        self.filters = slaney_filters(self.weights["conv1.weight"].shape[1]).to(device)
        self._layer = fused(_layer, device)

    def states(self, log_mel: Tensor) -> list[Tensor]:
        """What each layer makes of (windows, bands, frames)."""
        x = F.gelu(_through(F.conv1d, self.weights, "conv1", log_mel, padding=1))
        x = F.gelu(_through(F.conv1d, self.weights, "conv2", x, padding=1, stride=2))
        states = [(x.mT + self.weights["embed_positions.weight"][: x.shape[2]]).contiguous()]
        for prefix in (f"layers.{n}." for n in range(self.depth)):
            own = {name.removeprefix(prefix): value for name, value in self.weights.items() if name.startswith(prefix)}
            states.append(self._layer(own, states[-1]))
        return states[1:]

    def distances(self, kept: Tensor, clean: Tensor) -> Tensor:
        """One for each stream. Both are (streams, samples), and a voice in them has a mean power of one."""
        (kept, frames), (clean, _) = self._windows(kept), self._windows(clean)
        with half_precision(kept.device):
            heard, meant = self.states(kept), self.states(clean)
        pairs = list(zip(heard, meant, strict=True))[1::2]
        # Each feature counts by how much it varies, or a few huge ones would be all that mattered.
        errors = torch.stack([((a - b).square() / (b.var((0, 1)) + 1e-6)).mean(-1) for a, b in pairs]).mean(0)
        return errors.flatten()[: frames.numel() // 2].view(frames[0], -1).mean(1)

    def _windows(self, samples: Tensor) -> tuple[Tensor, torch.Size]:
        """The streams end to end, in windows that Whisper can take; and how many streams and frames that was."""
        mel = slaney_mel(samples * RMS, self.filters).mT
        mel = mel[:, : mel.shape[1] // 2 * 2]
        frames = mel.shape[:2].numel()
        windows = -(-frames // WINDOW_FRAMES)
        joined = F.pad(mel.flatten(0, 1), (0, 0, 0, -frames % (2 * windows)))
        return (((joined + FLOOR).log10() + 4) / 4).unflatten(0, (windows, -1)).mT, mel.shape[:2]


def _through(layer: Callable[..., Tensor], weights: dict[str, Tensor], name: str, x: Tensor, **more: object) -> Tensor:
    return layer(x, weight=weights[f"{name}.weight"], bias=weights.get(f"{name}.bias"), **more)


def _layer(weights: dict[str, Tensor], x: Tensor) -> Tensor:
    y = _through(F.layer_norm, weights, "self_attn_layer_norm", x, normalized_shape=x.shape[-1:])
    parts = [_through(F.linear, weights, f"self_attn.{part}_proj", y) for part in "qkv"]
    query, key, value = (part.unflatten(-1, (-1, HEAD)).transpose(1, 2) for part in parts)
    found = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
    x = x + _through(F.linear, weights, "self_attn.out_proj", found)
    y = _through(F.layer_norm, weights, "final_layer_norm", x, normalized_shape=x.shape[-1:])
    return x + _through(F.linear, weights, "fc2", F.gelu(_through(F.linear, weights, "fc1", y)))
