"""The layers that the networks are built from. All work on (batch, frames, ..., width)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HEADS = 2


def normed(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def silent_at_first(inputs: int, outputs: int) -> nn.Linear:
    """The last layer of a residual step, so that the step starts as no change."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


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
    """Three taps along one axis. A processor learns several times as fast with them as one matrix product."""

    def __init__(self, inputs: int, outputs: int, reach: int = 1, dim: int = 1) -> None:
        super().__init__(3 * inputs, outputs)
        self.reach, self.dim = reach, dim

    def forward(self, x: Tensor) -> Tensor:
        if torch.compiler.is_compiling() or (x.ndim == 4 and not torch.is_grad_enabled()):
            return self._by_conv2d(x) if x.ndim == 4 else self._by_conv2d(x[:, :, None])[:, :, 0]
        return super().forward(_Neighbours.apply(x, self.dim, self.reach))

    def _by_conv2d(self, x: Tensor) -> Tensor:
        taps, reach = ((3, 1), (self.reach, 0)) if self.dim == 1 else ((1, 3), (0, self.reach))
        kernel, spacing = self.weight.view(self.out_features, *taps, -1), [max(step, 1) for step in reach]
        return F.conv2d(x.movedim(3, 1), kernel.movedim(3, 1), self.bias, 1, reach, spacing).movedim(1, 3)


class Block(nn.Module):
    """A residual step over (batch, frames, width) that sees `dilation` frames each way."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.context, self.out = Convolution(width, width, dilation), silent_at_first(width, width)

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
        self.parts, self.out = nn.Linear(width, 3 * width // 2), silent_at_first(width // 2, width)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.parts(normed(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Written out, since torch's own attention is several times slower in bfloat16 on a CPU.
        found = (normed(query) * (1.5 * key.shape[-1] ** -0.5) @ normed(key).mT).softmax(-1) @ value
        return x + self.out(found.transpose(1, 2).flatten(2))


class Exchange(nn.Module):
    """Tells each voice what the others have claimed. A mixture's voices are neighbours in the batch."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.claim, self.out = nn.Linear(width, width // 2), silent_at_first(width // 2, width)

    def forward(self, x: Tensor, voices: int) -> Tensor:
        if voices == 1:
            return x
        claims = F.relu(self.claim(normed(x))).unflatten(0, (-1, voices))
        others = claims.roll(1, 1)
        for shift in range(2, voices):
            others = torch.maximum(others, claims.roll(shift, 1))
        return x + self.out(others.flatten(0, 1))
