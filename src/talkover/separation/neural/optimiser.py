"""Muon for the hidden matrices and AdamW for the rest, behind one step."""

from contextlib import AbstractContextManager, nullcontext
from functools import reduce

import torch
from torch import Tensor, nn

from talkover.separation.neural.whitening import InputMoments, whitener

MOMENTUM = 0.9
NEWTON_STEPS = 3
LINEAR, CUBIC, QUINTIC = 3.4445, -4.775, 2.0315  # what one such step does to each singular value
LEAST_BOUND = 1e-15  # the squares in a smaller norm underflow, and with too low a bound the steps blow up
WATCH_FIRST, WATCH_EVERY = 2, 50  # steps
NEW_MOMENTS = 0.4


def has_bfloat16(device: torch.device) -> bool:
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the processor computes it natively; elsewhere it would be slower than float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its larger singular values brought near one, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    with half_precision(matrix.device):
        for step in range(NEWTON_STEPS):
            gram = matrix @ matrix.T
            if step == 0:  # a tighter bound on the largest singular value than the matrix's own norm
                bound = gram.norm() + LEAST_BOUND
                matrix, gram = matrix * bound.rsqrt(), gram / bound
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC), matrix, beta=LINEAR)
    return matrix


def orthogonaliser(gram: Tensor) -> Tensor:
    """The same steps as one left factor, from the Gram matrix alone. It would blow up in bfloat16."""
    bound = gram.norm() + LEAST_BOUND
    gram, factors = gram / bound, list[Tensor]()
    for _ in range(NEWTON_STEPS):
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(torch.addmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC))
        factors[-1].diagonal().add_(LINEAR)
    return reduce(torch.mm, factors) * bound.rsqrt()


class Muon(torch.optim.Optimizer):
    """torch.optim.Muon always computes in bfloat16, which is 50 times slower on processors that lack it.

    Where a layer's inputs have been noted, its step is taken as if they were white.
    """

    def __init__(self, matrices: list[nn.Parameter], decay: float) -> None:
        super().__init__([{"params": matrices}], {"lr": 0.0, "decay": decay})

    def note_inputs(self, matrix: Tensor, moments: Tensor) -> None:
        state = self.state[matrix]
        state["moments"] = state.get("moments", moments).lerp(moments, NEW_MOMENTS)
        white = whitener(state["moments"])
        # For a wide matrix, the same step then takes 40% fewer operations.
        by_gram = 2 * len(matrix) <= matrix.shape[1] and not has_bfloat16(matrix.device)
        state["whitener"], state["inverse"] = white, white @ white.T if by_gram else None

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is not None:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                gradient = matrix.grad.lerp_(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)
                update = self._direction(matrix, gradient)
                like_adam = 0.2 * max(matrix.shape) ** 0.5  # so that one rate serves both optimisers
                matrix.mul_(1 - group["lr"] * group["decay"]).sub_(update, alpha=group["lr"] * like_adam)

    def _direction(self, matrix: Tensor, gradient: Tensor) -> Tensor:
        if (white := self.state[matrix].get("whitener")) is None:
            return orthogonalised(gradient)
        if (inverse := self.state[matrix].get("inverse")) is not None:
            turned = gradient @ inverse
            return orthogonaliser(turned @ gradient.T) @ turned
        with half_precision(matrix.device):
            return orthogonalised(gradient @ white) @ white.T


class Optimiser:
    def __init__(self, parameters: list[nn.Parameter], decay: float = 0.0, muon: bool = True) -> None:
        self.parameters = parameters
        matrices = [p for p in parameters if muon and p.ndim == 2 and min(p.shape) >= 32]
        rest = [p for p in parameters if not any(p is matrix for matrix in matrices)]
        self.inputs, self.muon = InputMoments(matrices), Muon(matrices, decay)
        adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0 if muon else decay, fused=True)
        self.parts: list[torch.optim.Optimizer] = [adam, self.muon]

    def watching(self, step: int) -> AbstractContextManager[object]:
        """Run the network under this for whitened steps. Its layers' inputs change slowly, so few are looked at."""
        return self.inputs if step < WATCH_FIRST or step % WATCH_EVERY == 0 else nullcontext()

    def step(self, loss: Tensor, rate: float) -> None:
        loss.backward()
        self.follow_gradients(rate)

    def follow_gradients(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self.parameters, 1.0, foreach=True)
        while self.inputs.moments:
            self.muon.note_inputs(*self.inputs.moments.popitem())
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()
            part.zero_grad()
