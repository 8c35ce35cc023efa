"""Word errors for each speaker, under given names or under the best matching of names (cpWER)."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cache
from typing import Literal

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.optimize import linear_sum_assignment

from talkover.transcript import Transcript

type Normalizer = Literal["english", "basic", "none"]


@dataclass(frozen=True)
class WordErrors:
    words: int = 0  # in the reference
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def __add__(self, other: WordErrors) -> WordErrors:
        return WordErrors(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float | None:
        """None where the reference has no words."""
        return self.errors / self.words if self.words else None

    @property
    def recall(self) -> float | None:
        return (self.words - self.substitutions - self.deletions) / self.words if self.words else None


@cache
def normalizer(name: Normalizer) -> Callable[[str], str]:
    """Whisper's normalisers: `english` also unifies numbers, contractions and spellings."""
    from whisper_normalizer.basic import BasicTextNormalizer
    from whisper_normalizer.english import EnglishTextNormalizer

    return {"english": EnglishTextNormalizer, "basic": BasicTextNormalizer, "none": lambda: str}[name]()


def count_errors(said: Sequence[str], heard: Sequence[str]) -> WordErrors:
    kinds = Counter(edit.tag for edit in Levenshtein.editops(said, heard))
    return WordErrors(len(said), kinds["replace"], kinds["delete"], kinds["insert"])


def words_by_speaker(transcript: Transcript, normalize: Normalizer) -> dict[str, list[str]]:
    return {speaker: normalizer(normalize)(transcript.text_of(speaker)).split() for speaker in transcript.speakers}


def errors_by_name(said: Mapping[str, list[str]], heard: Mapping[str, list[str]]) -> dict[str, WordErrors]:
    """Words count only under the right name."""
    return {name: count_errors(said.get(name, []), heard.get(name, [])) for name in {**said, **heard}}


def best_matching[T](
    said: Mapping[str, list[T]], heard: Mapping[str, list[T]], count: Callable[[list[T], list[T]], WordErrors]
) -> dict[tuple[str | None, str | None], WordErrors]:
    """Pair reference speakers with transcript speakers for the fewest errors. None stands for nobody."""
    size = max(len(said), len(heard))
    rows, columns = ([*side.items(), *[(None, [])] * (size - len(side))] for side in (said, heard))
    counts = [[count(a, b) for _, b in columns] for _, a in rows]
    costs = np.array([[one.errors for one in row] for row in counts]).reshape(size, size)
    return {(rows[r][0], columns[c][0]): counts[r][c] for r, c in zip(*linear_sum_assignment(costs), strict=True)}
