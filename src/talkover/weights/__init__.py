"""The shipped weights. MODEL_CARD.md, beside them, says how they were made."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TypeVar

from safetensors.torch import load_file
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


def path_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


def with_weights(network: Network, name: str) -> Network:
    network.load_state_dict(load_file(path_of(name)))
    return network


@cache
def digest_of(name: str) -> str:
    """For cache keys, so that new weights never meet what was fitted on old ones."""
    return hashlib.sha256(path_of(name).read_bytes()).hexdigest()
