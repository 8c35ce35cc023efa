"""Choose where the models run."""

import torch

from talkover.errors import TalkoverError


def choose_device(wanted: str) -> torch.device:
    if wanted != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if wanted == "cuda":
        raise TalkoverError("--device cuda: PyTorch finds no GPU; install its CUDA build, or use --device cpu")
    return torch.device("cpu")
