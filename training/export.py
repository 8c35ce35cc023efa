"""Ship a run's weights: python -m training.export separator (or crowd) RUN_FOLDER, or encoder RUN_FOLDER POOL"""

from pathlib import Path
from typing import Literal

import cyclopts
from safetensors.torch import load_file, save

from talkover.diarization.crowd import CrowdNetwork
from talkover.diarization.encoder import SpeakerEncoder
from talkover.files import replacing
from talkover.separation.neural.network import MaskNetwork, Shape
from talkover.weights import path_of
from training.pool import read_pool
from training.scenes import Sounds
from training.steadying import steady


def export(name: Literal["separator", "crowd", "encoder"], folder: Path, pool: Path | None = None) -> None:
    """Keep only what the product loads: a training run holds more, such as the encoder's speaker centres."""
    network = {"separator": MaskNetwork(Shape()), "crowd": CrowdNetwork(), "encoder": SpeakerEncoder()}[name]
    trained = load_file(folder / "weights.safetensors")
    network.load_state_dict({key: trained[key] for key in network.state_dict()})
    if isinstance(network, SpeakerEncoder) and pool:
        steady(network, Sounds(read_pool(pool), held_out=False, least_seconds=4))
    with replacing(path_of(name)) as file:
        file.write(save({key: value.half() for key, value in network.state_dict().items()}))


if __name__ == "__main__":
    cyclopts.run(export)
