"""Ship a run's weights: python -m training.export separator (or crowd) RUN_FOLDER, or encoder RUN_FOLDER POOL"""

from pathlib import Path
from typing import Literal

import cyclopts
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from talkover.diarization.crowd import CrowdNetwork
from talkover.diarization.encoder import SpeakerEncoder
from talkover.files import replacing
from talkover.separation.neural.network import MaskNetwork, Shape
from talkover.weights import STEP, path_of
from training.pool import read_pool
from training.scenes import Sounds
from training.steadying import steady


def in_8_bits(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Matrices are rounded to 255 levels, with a step for each row."""
    stored = dict(weights)
    for name, value in weights.items():
        if value.ndim == 2:
            step = value.float().abs().amax(1, keepdim=True).clamp_min(1e-9) / 127
            stored |= {name: (value / step).round().to(torch.int8), name + STEP: step}
    return stored


def export(name: Literal["separator", "crowd", "encoder"], folder: Path, pool: Path | None = None) -> None:
    """Keep only what the product loads: a training run holds more, such as the encoder's speaker centres."""
    network = {"separator": MaskNetwork(Shape()), "crowd": CrowdNetwork(), "encoder": SpeakerEncoder()}[name]
    trained = load_file(folder / "weights.safetensors")
    network.load_state_dict({key: trained[key] for key in network.state_dict()})
    if isinstance(network, SpeakerEncoder) and pool:
        steady(network, Sounds(read_pool(pool), held_out=False, least_seconds=4))
    weights = {key: value.half() for key, value in network.state_dict().items()}
    with replacing(path_of(name)) as file:
        file.write(save(in_8_bits(weights) if name == "separator" else weights))


if __name__ == "__main__":
    cyclopts.run(export)
