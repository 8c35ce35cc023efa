"""Separators take overlapped voices apart. A new method is one file here and one line in `SEPARATORS`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from talkover.audio import Samples
from talkover.audio.features import FrontEnd

if TYPE_CHECKING:
    from talkover.progress import Progress
    from talkover.settings import Settings
    from talkover.voices.voice import Voice

# Each entry names a `Fit`.
SEPARATORS = {
    "neural": "talkover.separation.neural.separator:fit",
    "softmask": "talkover.separation.softmask:fit",
    "maxvq": "talkover.separation.maxvq:fit",
    "nmf": "talkover.separation.nmf:fit",
}


class Separator(Protocol):
    def separate(self, mixture: Samples, present: Sequence[int]) -> Samples:
        """One row for each of the two or more voices `present`, numbered in the order that they were fitted.

        `mixture` is at the standard level and at most 35 s long.
        """


@runtime_checkable
class Reconstructor(Protocol):
    """A separator that can hand the recogniser features in place of a waveform."""

    def reconstruct(self, mixture: Samples, present: Sequence[int], front_end: FrontEnd) -> Samples:
        """What `front_end.log_mel` would give for each voice alone: (len(present), frames, bands)."""


class Fit(Protocol):
    def __call__(self, voices: Sequence[Voice], settings: Settings, progress: Progress) -> Separator: ...
