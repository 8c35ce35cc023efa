"""Networks that the shipped one is raced against."""

import torch
from torch import Tensor, nn

from talkover.separation.neural.network import MaskNetwork, Shape


class Blind(MaskNetwork):
    """Is told nobody's voice: its outputs have fixed cues, and its loss takes the best order."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.slots = nn.Parameter(torch.randn(3, shape.cue))

    def cue(self, power: Tensor) -> Tensor:
        return self.slots[: power.shape[-3]].expand(*power.shape[:-2], -1)


NETWORKS = {"cued": MaskNetwork, "blind": Blind}
