"""Separate the readers' mixtures, recognise each voice, and count the errors."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pkgutil import resolve_name

from benchmarks.raj.corpus import Reader, Trial, trials
from benchmarks.raj.results import Results
from talkover.evaluation.word_errors import WordErrors, count_errors, normalizer
from talkover.progress import silent
from talkover.recognition import Passage, Recogniser, load_recogniser
from talkover.separation import SEPARATORS, Reconstructor, Separator
from talkover.settings import Settings
from talkover.transcript import joined
from talkover.voices.voice import Voice


@dataclass(frozen=True)
class System:
    model: str
    method: str = "none"  # with any settings after it: "maxvq bands=40"
    mllr: bool = True


def fit_separator(method: str, voices: Sequence[Voice]) -> Separator:
    name, *tune = method.split()
    return resolve_name(SEPARATORS[name])(voices, Settings(method=name, tune=tune), silent)


def errors_of(said: str, heard: str) -> WordErrors:
    return count_errors(*(normalizer("english")(text).split() for text in (said, heard)))


@dataclass
class Experiment:
    results: Results
    _separators: dict[tuple[str, ...], Separator] = field(default_factory=dict)
    _recognisers: dict[tuple[str, bool], Recogniser] = field(default_factory=dict)

    def errors(self, system: System, readers: Sequence[Reader], ratio_db: int, run: bool) -> list[WordErrors] | None:
        """Each reader's errors. Unless told to `run`, None where they have not all been measured."""
        totals = [WordErrors() for _ in readers]
        for trial in trials(readers, ratio_db):
            key = (system.model, system.method, system.mllr, " ".join(one.name for one in readers), ratio_db)
            measure = partial(self._hear, system, readers, trial) if run else None
            if (heard := self.results.get((*key, trial.numbers.start, trial.numbers.stop), measure)) is None:
                return None
            totals = [total + errors_of(*texts) for total, *texts in zip(totals, trial.words, heard, strict=True)]
        return totals

    def _hear(self, system: System, readers: Sequence[Reader], trial: Trial) -> list[str]:
        print(system, *(reader.name for reader in readers), trial.numbers, file=sys.stderr)
        recogniser, mixture = self._recogniser(system), trial.sources.sum(axis=0)
        voices = [reader.voice for reader in readers]
        if system.method == "none":
            passages = [Passage(mixture, voice) for voice in voices]
        else:
            separator = self._separator(system.method, voices)
            reconstructs = isinstance(separator, Reconstructor)
            # Sphinx hears only the features, while Whisper also checks the audio for speech that it missed.
            tracks = [mixture] * 2 if reconstructs and system.model == "sphinx" else separator.separate(mixture, [0, 1])
            passages = [Passage(track, voice, separated=True) for track, voice in zip(tracks, voices, strict=True)]
            if isinstance(separator, Reconstructor):
                features = separator.reconstruct(mixture, [0, 1], recogniser.front_end)
                passages = [replace(one, log_mel=own) for one, own in zip(passages, features, strict=True)]
        if system.method == "none" and system.model != "sphinx":  # Whisper hears the same whoever it listens for
            return [joined(next(recogniser.recognise(passages[:1])))] * len(passages)
        return [joined(words) for words in recogniser.recognise(passages)]

    def _separator(self, method: str, voices: Sequence[Voice]) -> Separator:
        if (key := (method, *(voice.name for voice in voices))) not in self._separators:
            self._separators[key] = fit_separator(method, voices)
        return self._separators[key]

    def _recogniser(self, system: System) -> Recogniser:
        if (key := (system.model, system.mllr)) not in self._recognisers:
            settings = Settings(model=system.model, language="en", adapt=system.mllr)
            self._recognisers[key] = load_recogniser(settings, silent)
        return self._recognisers[key]
