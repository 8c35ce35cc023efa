"""Judge a transcript against a reference."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from talkover.audio import Samples
from talkover.evaluation.diarization_errors import DiarizationErrors, diarization_errors
from talkover.evaluation.sdr import si_sdr
from talkover.evaluation.timed_errors import count_timed_errors, errors_by_overlap, timed_words
from talkover.evaluation.word_errors import (
    Normalizer,
    WordErrors,
    best_matching,
    count_errors,
    errors_by_name,
    words_by_speaker,
)
from talkover.formats import read_transcript
from talkover.transcript import Transcript

type Scored = Transcript | str | os.PathLike[str]


@dataclass(frozen=True)
class Score:
    by_speaker: Mapping[str, WordErrors]  # words count only under the right name
    matched: Mapping[tuple[str | None, str | None], WordErrors]  # by reference speaker and transcript speaker
    tcpwer: WordErrors  # cpWER in which a word must also come within 5 s of its time
    inside_overlap: WordErrors
    outside_overlap: WordErrors
    diarization: DiarizationErrors
    si_sdr: Mapping[str, float] = field(default_factory=dict)  # in dB, for each source

    @property
    def wer(self) -> WordErrors:
        return sum(self.by_speaker.values(), WordErrors())

    @property
    def cpwer(self) -> WordErrors:
        return sum(self.matched.values(), WordErrors())


def score(
    reference: Scored,
    transcript: Scored,
    *,
    normalize: Normalizer = "english",
    sources: Mapping[str, Samples] | None = None,
    separated: Mapping[str, Samples] | None = None,
) -> Score:
    """Word errors by name and by the best matching of names; SI-SDR too, given the sources and separated voices."""
    truth, guess = (
        one if isinstance(one, Transcript) else read_transcript(Path(one)) for one in (reference, transcript)
    )
    said, heard = words_by_speaker(truth, normalize), words_by_speaker(guess, normalize)
    matched = best_matching(said, heard, count_errors)
    timed_said, timed_heard = timed_words(truth, normalize), timed_words(guess, normalize)
    return Score(
        errors_by_name(said, heard),
        matched,
        sum(best_matching(timed_said, timed_heard, count_timed_errors).values(), WordErrors()),
        *errors_by_overlap(truth, timed_said, timed_heard, list(matched)),
        diarization_errors(truth, guess),
        separation_ratios(sources, separated) if sources and separated else {},
    )


def separation_ratios(sources: Mapping[str, Samples], separated: Mapping[str, Samples]) -> dict[str, float]:
    """Each source against the separated voice of its name or, where names differ, by the best matching."""

    def ratio(found: Samples, source: Samples) -> float:
        length = max(len(found), len(source))
        return si_sdr(*(np.pad(signal, (0, length - len(signal))) for signal in (found, source)))

    if sources.keys() <= separated.keys():
        return {name: ratio(separated[name], source) for name, source in sources.items()}
    candidates = [*separated.values(), *[np.zeros(1, np.float32)] * (len(sources) - len(separated))]
    table = np.array([[ratio(found, source) for found in candidates] for source in sources.values()])
    return dict(zip(sources, table[linear_sum_assignment(table, maximize=True)].tolist(), strict=True))
