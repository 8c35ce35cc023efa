"""Run a network over any length of audio, in chunks no longer than those that it was trained on."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

CHUNK = 256  # frames


def in_chunks(function: Callable[[Tensor], Tensor], frames: Tensor, overlap: int, at_once: int = 8) -> Tensor:
    """Cross-fade what `function` makes of overlapping chunks of `frames`, which is (frames, ...).

    `function` takes and returns tensors shaped (chunks, their frames, ...).
    """
    if len(frames) <= CHUNK:
        return function(frames[None])[0]
    count = -((overlap - len(frames)) // (CHUNK - overlap))
    step = -((overlap - len(frames)) // count)
    size, length = step + overlap, count * step + overlap
    chunks = F.pad(frames.movedim(0, -1), (0, length - len(frames))).movedim(-1, 0).unfold(0, size, step).movedim(-1, 1)
    rise = (torch.arange(1, size + 1, device=frames.device) / (overlap + 1)).clamp_max(1).mul(torch.pi / 2).sin() ** 2
    fade, weight, total = rise * rise.flip(0), rise.new_zeros(length), None
    for n, output in enumerate(one for group in chunks.split(at_once) for one in function(group.contiguous())):
        total = fade.new_zeros(length, *output.shape[1:], dtype=output.dtype) if total is None else total
        total[n * step : n * step + size] += (output.movedim(0, -1) * fade).movedim(-1, 0)
        weight[n * step : n * step + size] += fade
    assert total is not None
    return (total.movedim(0, -1) / weight).movedim(-1, 0)[: len(frames)]
