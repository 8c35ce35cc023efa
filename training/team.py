"""One run shared between the processes that torchrun starts."""

import torch
from torch import Tensor, distributed

from talkover.separation.neural.optimiser import Optimiser


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


class TeamOptimiser(Optimiser):
    """Follows the mean of all processes' gradients, so their weights stay equal."""

    def follow_gradients(self, rate: float) -> None:
        if distributed.is_initialized():
            _average([*(p.grad for p in self.parameters if p.grad is not None), *self.inputs.moments.values()])
        super().follow_gradients(rate)


def _average(tensors: list[Tensor]) -> None:
    total = torch.cat([tensor.flatten() for tensor in tensors])
    distributed.all_reduce(total)
    for tensor, part in zip(tensors, total.split([tensor.numel() for tensor in tensors]), strict=True):
        torch.div(part.view_as(tensor), distributed.get_world_size(), out=tensor)
