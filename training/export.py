"""Ship a run's weights: python -m training.export separator (or polisher, crowd, encoder) RUN_FOLDER"""

from pathlib import Path
from typing import Literal

import cyclopts
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from talkover.files import replacing
from talkover.weights import STEP, path_of


def in_8_bits(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Matrices are rounded to 255 levels, with a step for each row."""
    stored = dict(weights)
    for name, value in weights.items():
        if value.ndim > 1:
            step = value.float().abs().amax(tuple(range(1, value.ndim)), keepdim=True).clamp_min(1e-9) / 127
            stored |= {name: (value / step).round().to(torch.int8), name + STEP: step}
    return stored


def export(name: Literal["separator", "polisher", "crowd", "encoder"], folder: Path) -> None:
    trained = load_file(folder / "weights.safetensors")
    trained.pop("centres", None)  # the encoder's training speakers
    with replacing(path_of(name)) as file:
        file.write(save(in_8_bits(trained)))


if __name__ == "__main__":
    cyclopts.run(export)
