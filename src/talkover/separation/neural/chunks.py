"""Run a network over any length of audio, in the short chunks that it was trained on."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

CHUNK = 160  # frames
STEP = CHUNK // 2
AT_ONCE = 16


def in_chunks(function: Callable[[Tensor], Sequence[Tensor]], frames: Tensor) -> list[Tensor]:
    """Cross-fade what `function` makes of half-overlapping chunks of `frames`, which is (frames, features).

    `function` takes (chunks, CHUNK, features) and returns tensors shaped (chunks, CHUNK, ...).
    """
    padding = max(CHUNK - len(frames), -len(frames) % STEP)
    chunks = F.pad(frames, (0, 0, 0, padding)).unfold(0, CHUNK, STEP).mT
    fade = torch.hann_window(CHUNK + 2, periodic=False, device=frames.device)[1:-1]
    weight = fade.new_zeros(len(frames) + padding)
    totals: list[Tensor] = []
    for first in range(0, len(chunks), AT_ONCE):
        outputs = function(chunks[first : first + AT_ONCE].contiguous())
        totals = totals or [fade.new_zeros(*output.shape[2:], len(weight)) for output in outputs]
        for n in range(len(outputs[0])):
            place = slice((first + n) * STEP, (first + n) * STEP + CHUNK)
            weight[place] += fade
            for total, output in zip(totals, outputs, strict=True):
                total[..., place] += output[n].movedim(0, -1) * fade
    return [(total / weight)[..., : len(frames)].movedim(-1, 0) for total in totals]
