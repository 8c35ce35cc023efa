"""Ship a run's weights: python -m training.export separator|encoder RUN_FOLDER"""

from pathlib import Path
from typing import Literal

import cyclopts
from safetensors.torch import load_file, save

from talkover.diarization.encoder import SpeakerEncoder
from talkover.files import replacing
from talkover.separation.neural.network import MaskNetwork, Shape
from talkover.weights import path_of


def export(name: Literal["separator", "encoder"], folder: Path) -> None:
    """Keep only what the product loads: a training run holds more, such as the encoder's speaker centres."""
    network = MaskNetwork(Shape()) if name == "separator" else SpeakerEncoder()
    trained = load_file(folder / "weights.safetensors")
    weights = {key: trained[key] for key in network.state_dict()}
    network.load_state_dict(weights)
    with replacing(path_of(name)) as file:
        file.write(save(weights))


if __name__ == "__main__":
    cyclopts.run(export)
