"""What --tune sets for compose, joint and marginal. docs/hmm-methods.md explains each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from talkover.errors import TalkoverError
from talkover.recognition.hmm.front_end import PAPER, WIDE, Cepstra

LIMITS = {"states": (2, 5), "gaussians": (1, 8), "beam": (10, 10_000), "word_cost": (0, 200), "filler_cost": (0, 1000)}
MOST_RATIOS, MOST_DECIBELS = 9, 40


@dataclass(frozen=True)
class Options:
    front_end: Literal["wide", "paper"] = "wide"
    differences: bool | None = None  # None leaves it to the front end
    power: bool | None = None
    states: int = 3
    gaussians: int = 4
    snr: str = "-10,0,10"
    approximation: Literal["sampled", "lognormal"] = "sampled"
    bigram: bool = True
    noise: bool = True
    channel: bool = True
    mask: Literal["soft", "bounded"] = "soft"
    isolated: bool = False
    beam: float = 120.0
    word_cost: float = 25.0
    filler_cost: float = 65.0

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise TalkoverError(f"--tune {name} must be from {least} to {most}, not {value}")
        try:
            usable = len(self.ratios) <= MOST_RATIOS and all(abs(ratio) <= MOST_DECIBELS for ratio in self.ratios)
        except ValueError:
            usable = False
        if not usable:
            raise TalkoverError(
                f"--tune snr takes up to {MOST_RATIOS} levels within ±{MOST_DECIBELS} dB, as in snr=0,5,15, "
                f"not {self.snr!r}"
            )

    @property
    def ratios(self) -> list[float]:
        """How many dB the target may be above the interferer. The paper's k is 10^(-ratio/10)."""
        return [float(ratio) for ratio in self.snr.split(",")]

    @property
    def shares(self) -> list[float]:
        """The target's share of the power at each ratio. A recording's level is that of the sum."""
        return [1 / (1 + 10 ** (-ratio / 10)) for ratio in self.ratios]

    @cached_property
    def cepstra(self) -> Cepstra:
        chosen = {name: value for name in ("differences", "power") if (value := getattr(self, name)) is not None}
        return replace(PAPER if self.front_end == "paper" else WIDE, **chosen)
