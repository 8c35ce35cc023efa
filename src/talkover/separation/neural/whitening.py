"""Neighbouring frames and bins are much alike, so a plain step hardly learns from how they differ. This undoes that."""

from collections.abc import Iterable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

DAMPING = 0.02  # of the inputs' mean power


class InputMoments(TorchFunctionMode):
    """While entered, notes the second moments of what is multiplied with each of `matrices`."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__()
        self.matrices = set(matrices)
        self.moments: dict[Tensor, Tensor] = {}

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is F.linear and args[1] in self.matrices:
            rows = args[0].detach().flatten(0, -2).float()
            if len(rows) > rows.shape[1]:
                with torch.autocast(rows.device.type, enabled=False):  # bfloat16's rounding would outweigh DAMPING
                    self.moments[args[1]] = rows.T @ rows / len(rows)
        return func(*args, **kwargs or {})


def whitener(moments: Tensor) -> Tensor:
    """A matrix that makes inputs with these second moments uncorrelated, at their mean power."""
    unit = torch.eye(len(moments), device=moments.device)
    factor = torch.linalg.cholesky(moments / (moments.diagonal().mean() + 1e-20) + DAMPING * unit, upper=True)
    return torch.linalg.solve_triangular(factor, unit, upper=True)
