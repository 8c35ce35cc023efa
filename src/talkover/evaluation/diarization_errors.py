"""Diarization error: the share of speaking time that is missed, invented or given to the wrong person."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from talkover.transcript import Transcript


@dataclass(frozen=True)
class DiarizationErrors:
    """In seconds. A second in which two speak counts twice, and there is no collar."""

    speech: float = 0.0
    missed: float = 0.0
    invented: float = 0.0
    confused: float = 0.0

    def __add__(self, other: DiarizationErrors) -> DiarizationErrors:
        return DiarizationErrors(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def rate(self) -> float | None:
        return (self.missed + self.invented + self.confused) / self.speech if self.speech else None


def diarization_errors(reference: Transcript, transcript: Transcript) -> DiarizationErrors:
    edges = np.unique([time for one in (reference, transcript) for s in one.segments for time in (s.start, s.end)])
    said, heard, seconds = _speaking(reference, edges), _speaking(transcript, edges), np.diff(edges)
    shared = (said * seconds) @ heard.T
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    due, given = said.sum(axis=0), heard.sum(axis=0)
    speech, missed, invented, both = (
        float(count @ seconds) for count in (due, (due - given).clip(0), (given - due).clip(0), np.minimum(due, given))
    )
    return DiarizationErrors(speech, missed, invented, max(both - float(right), 0.0))


def _speaking(transcript: Transcript, edges: NDArray[np.float64]) -> NDArray[np.bool_]:
    rows = {speaker: row for row, speaker in enumerate(transcript.speakers)}
    flags = np.zeros((len(rows), max(len(edges) - 1, 0)), bool)
    for segment in transcript.segments:
        flags[rows[segment.speaker], slice(*np.searchsorted(edges, [segment.start, segment.end]))] = True
    return flags
