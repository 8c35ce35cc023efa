"""Muon for the hidden matrices and AdamW for the rest, behind one step."""

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
NEWTON_STEPS = 3


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the processor computes it natively; elsewhere it would be slower than float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported())
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its larger singular values brought near one, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    with half_precision(matrix.device):
        for step in range(NEWTON_STEPS):
            gram = matrix @ matrix.T
            if step == 0:  # a tighter bound on the largest singular value than the matrix's own norm
                bound = gram.norm() + 1e-24
                matrix, gram = matrix * bound.rsqrt(), gram / bound
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


class Muon(torch.optim.Optimizer):
    """torch.optim.Muon always computes in bfloat16, which is 50 times slower on processors that lack it."""

    def __init__(self, matrices: list[nn.Parameter], decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        rate, kept = torch.as_tensor(group["lr"]), 1 - group["lr"] * group["decay"]
        for matrix in group["params"]:
            if matrix.grad is not None:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                ahead = matrix.grad.lerp_(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
                like_adam = 0.2 * max(ahead.shape) ** 0.5  # so that one rate serves both optimisers
                update = orthogonalised(ahead).reshape_as(matrix)
                matrix.mul_(kept).addcmul_(update, rate, value=-like_adam)


class Optimiser:
    def __init__(self, parameters: list[nn.Parameter], decay: float = 0.0, muon: bool = True) -> None:
        self.parameters = parameters
        matrices = [p for p in parameters if muon and p.ndim in (2, 4) and min(p.flatten(1).shape) >= 32]
        rest = [p for p in parameters if not any(p is matrix for matrix in matrices)]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0 if muon else decay, fused=True)
        ]
        if matrices:
            self.parts.append(Muon(matrices, decay))

    def step(self, loss: Tensor, rate: float | Tensor) -> None:
        """A step that a GPU records and replays needs its `rate` as a tensor."""
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters, 1.0, foreach=True)
        for part in self.parts:
            part.param_groups[0].update(lr=rate, capturable=isinstance(rate, Tensor) and rate.is_cuda)
            part.step()
            part.zero_grad()
