"""Muon for the hidden matrices and AdamW for the rest, behind one step."""

import torch
from torch import Tensor, nn


def half_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the processor computes it natively; elsewhere it would be slower than float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported())
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


class Optimiser:
    def __init__(self, parameters: list[nn.Parameter], decay: float = 0.0, muon: bool = True) -> None:
        self.parameters = parameters
        matrices = [p for p in parameters if muon and p.ndim == 2 and min(p.shape) >= 32]
        rest = [p for p in parameters if not any(p is matrix for matrix in matrices)]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0 if muon else decay, fused=True)
        ]
        if matrices:
            self.parts.append(
                torch.optim.Muon(matrices, weight_decay=decay, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, loss: Tensor, rate: float) -> None:
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters, 1.0, foreach=True)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()
            part.zero_grad()
