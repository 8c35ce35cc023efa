"""The shipped weights. MODEL_CARD.md, beside them, says how they were made."""

import hashlib
from functools import cache
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor, nn

STEP = ":step"  # ends the name of what one unit is worth in each row of an 8-bit matrix


def path_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


def read_weights(path: Path) -> dict[str, Tensor]:
    stored = load_file(path)
    return {name: value * stored.get(name + STEP, 1) for name, value in stored.items() if not name.endswith(STEP)}


def with_weights[Network: nn.Module](network: Network, name: str) -> Network:
    network.load_state_dict(read_weights(path_of(name)))
    return network


@cache
def digest_of(name: str) -> str:
    """For cache keys, so that new weights never meet what was fitted on old ones."""
    return hashlib.sha256(path_of(name).read_bytes()).hexdigest()
