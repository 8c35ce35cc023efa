"""Keep a GPU busy with small networks, whose kernels end sooner than Python can start them."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import cycle
from typing import TypeVar, cast

import torch
from torch import Tensor

Function = TypeVar("Function", bound=Callable)
Item = TypeVar("Item")

REHEARSALS = 2  # compiling and the optimiser's first allocations must be over before recording
LANES = 8


class Recorded:
    """Calls `step` a few times, then records its kernels as a CUDA graph, and from then on replays that."""

    def __init__(self, step: Callable[[], Tensor]) -> None:
        self.step, self.calls = step, 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()

    def __call__(self) -> Tensor:
        self.calls += 1
        if self.calls <= REHEARSALS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                self.result = self.step()
            torch.cuda.synchronize()
            return self.result
        if self.calls == REHEARSALS + 1:
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.result = self.step()
        self.graph.replay()
        return self.result


def side_by_side(items: list[Item]) -> Iterator[Item]:
    """The kernels that are started for one item run beside those of the others."""
    main = torch.cuda.current_stream()
    for lane in _lanes():
        lane.wait_stream(main)
    for item, lane in zip(items, cycle(_lanes())):
        with torch.cuda.stream(lane):
            yield item
    for lane in _lanes():
        main.wait_stream(lane)


@cache
def _lanes() -> list[torch.cuda.Stream]:
    return [torch.cuda.Stream() for _ in range(LANES)]


def fused(function: Function, device: str) -> Function:
    """Compiled for a GPU, where moving numbers costs more than multiplying them."""
    return function if device == "cpu" else cast(Function, torch.compile(function, dynamic=False))
