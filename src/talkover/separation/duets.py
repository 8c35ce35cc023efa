"""What max-VQ and the soft mask share: a codebook for each voice, and the two voices that explain each frame."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from talkover.audio import Samples
from talkover.entries import Arrays
from talkover.errors import TalkoverWarning
from talkover.separation.codebooks import Codebook, fit_codebook
from talkover.separation.pair_search import Pairs, best_pairs, estimate_gains
from talkover.voices.fitted import fitted
from talkover.voices.voice import Voice

# The power of white noise that is added to all features, 34 dB under speech at the standard level.
# What is fainter tells of the microphone and the codec, not of the voice.
FLOOR = 1e-6
TOO_MANY = (
    "more than two people speak at once, but maxvq and softmask model only the likeliest two at each moment; "
    "--method neural and --method nmf take more"
)


@dataclass(frozen=True)
class Duet:
    voices: tuple[int, int]
    codebooks: tuple[Codebook, Codebook]  # as loud as the voices are here
    at: NDArray[np.bool_]  # the frames that these two explain best
    pairs: Pairs  # for those frames


def codebook_of(voice: Voice, features: Callable[[Samples], Samples], name: str, size: int, seconds: float) -> Codebook:
    """`name` differs whenever the `features` do."""

    def learn() -> Arrays:
        return asdict(fit_codebook(features(voice.speech(seconds)), size))

    return Codebook(**fitted("codebook", [voice], (2, name, FLOOR, size, seconds), learn))


@dataclass
class DuetFinder:
    count: int  # of pairs for each frame
    gains: bool  # whether to estimate them
    _warned: bool = False

    def __call__(self, frames: Samples, codebooks: Sequence[Codebook]) -> list[Duet]:
        """Every frame is in one duet. Of two voices, there is only one."""
        if len(codebooks) > 2 and not self._warned:
            self._warned = True
            warnings.warn(TOO_MANY, TalkoverWarning, 1)
        tried, costs = [], []
        for a, b in combinations(range(len(codebooks)), 2):
            first, second = codebooks[a], codebooks[b]
            if self.gains:
                first_gain, second_gain = estimate_gains(frames, first, second)
                first, second = first.shifted(first_gain), second.shifted(second_gain)
            pairs = best_pairs(frames, first, second, self.count)
            tried.append(((a, b), (first, second), pairs))
            costs.append(pairs.costs[:, 0] + np.log(first.pooled_variance + second.pooled_variance).sum() / 2)
        winners = np.argmin(costs, axis=0)
        return [
            Duet(voices, books, winners == n, Pairs(*(part[winners == n] for part in pairs)))
            for n, (voices, books, pairs) in enumerate(tried)
        ]
