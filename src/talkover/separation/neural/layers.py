"""The layers that the networks are built from. All work on (batch, frames, ..., width)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HEADS = 2


def normed(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


class _Neighbours(torch.autograd.Function):
    """Autograd's own way back through padded slices fills three zeroed copies, and takes twice as long."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, dim: int, reach: int) -> Tensor:
        ctx.dim, ctx.reach = dim, min(reach, x.shape[dim])
        out, kept = x.new_empty(*x.shape[:-1], 3 * x.shape[-1]), x.shape[dim] - ctx.reach
        before, here, after = out.chunk(3, -1)
        here.copy_(x)
        before.narrow(dim, ctx.reach, kept).copy_(x.narrow(dim, 0, kept))
        before.narrow(dim, 0, ctx.reach).zero_()
        after.narrow(dim, 0, kept).copy_(x.narrow(dim, ctx.reach, kept))
        after.narrow(dim, kept, ctx.reach).zero_()
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:
        before, here, after = grads[0].chunk(3, -1)
        out, kept = here.clone(), here.shape[ctx.dim] - ctx.reach
        out.narrow(ctx.dim, 0, kept).add_(before.narrow(ctx.dim, ctx.reach, kept))
        out.narrow(ctx.dim, ctx.reach, kept).add_(after.narrow(ctx.dim, 0, kept))
        return out, None, None


class Convolution(nn.Linear):
    """Three taps along one axis, as a matrix product: on a CPU that is several times as fast as nn.Conv1d."""

    def __init__(self, inputs: int, outputs: int, reach: int = 1, dim: int = 1) -> None:
        super().__init__(3 * inputs, outputs)
        self.reach, self.dim = reach, dim

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(_Neighbours.apply(x, self.dim, self.reach))


class Block(nn.Module):
    """A residual step over (batch, frames, width) that sees `dilation` frames each way."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.context, self.out = Convolution(width, width, dilation), nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, x: Tensor, steer: Tensor | None = None) -> Tensor:
        hidden = self.context(normed(x))
        if steer is not None:
            scale, shift = steer[:, None].chunk(2, -1)
            hidden = torch.addcmul(shift, hidden, 1 + scale)
        return x + self.out(F.relu(hidden))


class Recall(nn.Module):
    """Attention over the whole chunk: frames where a voice is plain to hear settle those that are like them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.parts, self.out = nn.Linear(width, 3 * width // 2), nn.Linear(width // 2, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.parts(normed(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Written out, since torch's own attention is several times slower in bfloat16 on a CPU.
        found = (normed(query) * (1.5 * key.shape[-1] ** -0.5) @ normed(key).mT).softmax(-1) @ value
        return x + self.out(found.transpose(1, 2).flatten(2))


class Exchange(nn.Module):
    """Tells each voice's branch what the other branches have claimed."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.claim, self.out = nn.Linear(width, width // 2), nn.Linear(width // 2, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, x: Tensor, voices: int) -> Tensor:
        if voices == 1:
            return x
        claims = F.relu(self.claim(normed(x))).unflatten(0, (-1, voices))
        others = claims.roll(1, 1)
        for shift in range(2, voices):
            others = torch.maximum(others, claims.roll(shift, 1))
        return x + self.out(others.flatten(0, 1))
