"""One voice's phoneme HMMs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from talkover.recognition.hmm.gaussians import Mixtures
from talkover.recognition.hmm.lexicon import PHONEMES, Lexicon
from talkover.voices.fitted import Arrays

# ANY is all of a voice's speech in one unit. It stands in for words and phonemes that are not known.
NAMES = ("pause", "any", *PHONEMES)
PAUSE, ANY = 0, 1
MIXTURES = ("states", "collapsed", "spectral")


@dataclass(frozen=True, eq=False)
class Units:
    """The left-to-right HMMs that a voice has. Unit u has the states u × length and on."""

    names: np.ndarray  # places in NAMES
    stay: np.ndarray  # (units, length): each state's chance of lasting another frame

    @property
    def length(self) -> int:
        return self.stay.shape[1]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {NAMES[name]: unit for unit, name in enumerate(self.names)}

    def spell(self, word: str, lexicon: Lexicon) -> list[tuple[int, ...]]:
        """The word's pronunciations in these units. Those that need ANY count only if there are no others."""
        ways = [tuple(self.numbers.get(phoneme, ANY) for phoneme in way) for way in lexicon.pronounce(word)]
        return [way for way in ways if ANY not in way] or ways[:1] or [(ANY,) * (1 + len(word) // 2)]


@dataclass(frozen=True, eq=False)
class Models:
    units: Units
    states: Mixtures  # over cepstra, with c0
    collapsed: Mixtures  # each unit as one state, which is how the interferer is modelled
    spectral: Mixtures  # the states over log-mel spectra, where single bands can be marginalised
    successions: np.ndarray  # (units, units): how often one followed the other
    floor: np.ndarray  # the least variance of each feature

    def as_arrays(self) -> Arrays:
        parts = {f"{name}.{key}": array for name in MIXTURES for key, array in getattr(self, name)._asdict().items()}
        units = {"names": self.units.names, "stay": self.units.stay}
        return parts | units | {"successions": self.successions, "floor": self.floor}

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Models:
        states, collapsed, spectral = (Mixtures(*(arrays[f"{n}.{key}"] for key in Mixtures._fields)) for n in MIXTURES)
        units = Units(arrays["names"], arrays["stay"])
        return cls(units, states, collapsed, spectral, arrays["successions"], arrays["floor"])
