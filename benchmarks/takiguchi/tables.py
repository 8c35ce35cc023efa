"""The tables of docs/hmm-methods.md. Each figure is kept as it is measured, so a run can be stopped and continued."""

import json
import os
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args
from unittest.mock import patch

import numpy as np

from benchmarks.takiguchi.material import Material, Pairing
from benchmarks.takiguchi.scenes import Scene, decoder_for
from talkover.audio import RATE
from talkover.audio.spans import Span
from talkover.audio.speech import find_speech
from talkover.errors import TalkoverWarning
from talkover.evaluation.word_errors import WordErrors, count_errors
from talkover.files import write_text
from talkover.progress import silent
from talkover.recognition.hmm.surroundings import measure_surroundings

Table = Literal["paper", "default", "methods", "additions", "surroundings", "chatter", "grid", "speed"]
type Rows = Iterator[Sequence[str]]

LEVELS = (0, 5, 15)
PLAIN = ("noise=false", "channel=false")
PAPER = ("front_end=paper", "approximation=lognormal", "bigram=false", *PLAIN)
MATCHED_STEP = 3  # dB


def main(corpora: Path, folder: Path, *tables: Table, tuning: bool = False) -> None:
    """Word recognition under a second voice, with --method compose, joint and marginal.

    Parameters
    ----------
    corpora
        Holds digits, readers, grid, noise and rooms.
    folder
        Keeps alignments, models and finished figures. Delete results.json and fitted there to measure again.
    tables
        Which to measure; all if none is named.
    tuning
        Use the clips that settings are chosen on, which the published figures leave out.
    """
    os.environ["TALKOVER_FITTED"] = str(folder / "fitted")
    warnings.simplefilter("ignore", TalkoverWarning)
    bench = Bench(Material(corpora, folder, tuning), folder / f"{'tuning-' * tuning}results.json")
    for table in tables or get_args(Table):
        print(f"\n{table}\n")
        for number, row in enumerate(getattr(bench, table)()):
            print("| " + " | ".join(row) + " |" + ("" if number else "\n" + "|---" * len(row) + "|"), flush=True)


@dataclass(frozen=True)
class Bench:
    material: Material
    results: Path

    def paper(self) -> Rows:
        return self._table_one(PAPER)

    def default(self) -> Rows:
        return self._table_one(PLAIN)

    def methods(self) -> Rows:
        yield "Task", "Method", "Second voice", "Target right", "Both right"
        for task, method, snr in (
            *(("digits", method, 0) for method in ("compose", "joint", "marginal", "marginal mask=bounded")),
            *(("words", "compose", None), ("words", "compose", 0), ("words", "marginal", 0)),
        ):
            target, both = self._kept(_whole, task, method, snr)
            yield (
                task,
                method,
                "none" if snr is None else f"{snr} dB",
                _share(target),
                _share(both) * (task == "digits"),
            )

    def additions(self) -> Rows:
        yield "Change from the defaults", "200 words"
        changes = ("differences=false", "power=false", "approximation=lognormal", "bigram=false")
        for change in ((), *((one,) for one in changes)):
            yield " ".join(change) or "none", self._right("words", 0, ("snr=0", *PLAIN, *change))

    def surroundings(self) -> Rows:
        yield "Digits", "Neither", "Noise", "Channel", "Both"
        for setting in ("plain", "rain", "telephone", "booth"):
            tunes = (PLAIN, ("channel=false",), ("noise=false",), ())
            yield setting, *(self._right("digits", 0, ("snr=0", *tune), 2, setting) for tune in tunes)

    def chatter(self) -> Rows:
        yield "Seconds", "Words said", "Right", "Wrong or added", "Words given to the reader"
        yield [f"{count:.0f}" for count in self._kept(_chatter, "words")[:5]]

    def grid(self) -> Rows:
        yield "Levels", "Word error", "Word error, whoever said it"
        for snr in (0, 6):
            yield f"{snr} dB", *map(_share, self._kept(_sentences, "grid", snr))

    def speed(self) -> Rows:
        yield "What", "Seconds of audio", "Seconds taken"
        seconds, *_, spent = self._kept(_chatter, "words")
        for name, (audio, cost) in {
            "training": self._kept(_training, "words"),
            "compose, 200 words": self._kept(_timed, "words", "compose"),
            "compose, over chatter": (seconds, spent),
            "joint, digits": self._kept(_timed, "digits", "joint"),
        }.items():
            yield name, f"{audio:.0f}", f"{cost:.1f}"

    def _table_one(self, tune: tuple[str, ...]) -> Rows:
        yield "Task", "SNR", "Clean HMM", *(f"Composite, {level} dB" for level in LEVELS), "By likelihood", "Matched k"
        for task in ("words", "digits"):
            yield task, "alone", self._right(task, None, tune, 1), *[""] * (len(LEVELS) + 2)
            for snr in LEVELS:
                built = (*map(str, LEVELS), ",".join(map(str, LEVELS)))
                composite = (self._right(task, snr, (*tune, f"snr={levels}")) for levels in built)
                matched = _share(self._kept(_matched, task, snr, tune)[0])
                yield task, f"{snr} dB", self._right(task, snr, tune, 1), *composite, matched

    def _right(self, task: str, snr: int | None, tune: tuple[str, ...], voices: int = 2, setting: str = "plain") -> str:
        measure = partial(_isolated, corpora=self.material.corpora)
        return _share(self._kept(measure, task, snr, tune, voices, setting)[0])

    def _kept(self, measure: Callable[..., Sequence[float]], task: str, *arguments: object) -> list[float]:
        """The mean of a measure over the task's pairings."""
        kept = json.loads(self.results.read_bytes()) if self.results.exists() else {}
        if (key := repr((getattr(measure, "func", measure).__name__, task, *arguments))) not in kept:
            kept[key] = np.mean([measure(one, *arguments) for one in getattr(self.material, task)], axis=0).tolist()
            write_text(self.results, json.dumps(kept, indent=1))
        return kept[key]


def _isolated(
    pairing: Pairing, snr: int | None, tune: tuple[str, ...], voices: int, setting: str, corpora: Path
) -> list[float]:
    """As in the paper: each trial's place is known, and so is that it holds one word."""
    scene, decoder = (
        Scene.of(pairing, snr, setting, corpora),
        decoder_for(pairing, "compose", (*tune, "isolated=true"), voices),
    )
    task = decoder.task
    composite = decoder.composite(0, measure_surroundings(scene.mixture, scene.spans, task.models, task.options))
    words = [word for span in scene.spans for word in task.words(0, composite.path(scene.mixture, span)[:, 0], span)]
    return [np.mean(_hits(pairing, scene.by_trial(words), 0))]


def _matched(pairing: Pairing, snr: int, tune: tuple[str, ...]) -> list[float]:
    scene, decoder, words = Scene.of(pairing, snr), decoder_for(pairing, "compose", (*tune, "isolated=true")), []
    task, ratios = decoder.task, np.round(np.array(scene.ratios) / MATCHED_STEP) * MATCHED_STEP
    surroundings = measure_surroundings(scene.mixture, scene.spans, task.models, task.options)
    for ratio in np.unique(ratios):
        composite = decoder.composite(0, replace(surroundings, options=replace(task.options, snr=str(ratio))))
        for span in (scene.spans[n] for n in np.flatnonzero(ratios == ratio)):
            words += task.words(0, composite.path(scene.mixture, span)[:, 0], span)
    return [np.mean(_hits(pairing, scene.by_trial(words), 0))]


def _whole(pairing: Pairing, method: str, snr: int | None) -> list[float]:
    """As the command runs: it finds the speech itself, and a trial with a word too many or too few is wrong."""
    scene, words, _ = _run(pairing, method, snr)
    first, second = (_hits(pairing, scene.by_trial(own), voice) for voice, own in enumerate(words))
    return [first.mean(), (first & second).mean()]


def _timed(pairing: Pairing, method: str) -> list[float]:
    """Only the seconds that are searched count as audio, not the silence between trials."""
    scene, _, spent = _run(pairing, method, 0)
    return [sum(span.length for span in scene.spans) / RATE, spent]


@cache
def _run(pairing: Pairing, method: str, snr: int | None) -> tuple[Scene, list, float]:
    name, *tune = method.split()
    scene, decoder = Scene.of(pairing, snr), decoder_for(pairing, name, tune)
    speech, began = find_speech(scene.mixture), time.monotonic()
    return scene, decoder.decode(scene.mixture, speech, silent), time.monotonic() - began


def _chatter(pairing: Pairing) -> list[float]:
    scene, decoder, began = Scene.over_chatter(pairing), decoder_for(pairing, "compose", ()), time.monotonic()
    own, other = decoder.decode(scene.mixture, [Span(0, scene.mixture.length)], silent)
    right = sum(said.words[0] in heard for (said, _), heard in zip(pairing.trials, scene.by_trial(own), strict=False))
    return [
        scene.mixture.length / RATE,
        len(scene.spans),
        right,
        len(own) - right,
        len(other),
        time.monotonic() - began,
    ]


def _sentences(pairing: Pairing, snr: int) -> list[float]:
    """Both voices are one man's, so the better way to pair the sentences counts."""
    scene, decoder = Scene.of(pairing, snr), decoder_for(pairing, "joint", ("isolated=true", "snr=-6,0,6"))
    errors, missed = WordErrors(), 0
    heard = map(scene.by_trial, decoder.decode(scene.mixture, scene.spans, silent))
    for (first, second), one, other in zip(pairing.trials, *heard, strict=True):
        ways = (count_errors(first.words, a) + count_errors(second.words, b) for a, b in ((one, other), (other, one)))
        errors += min(ways, key=lambda way: way.errors)
        for place, said in enumerate(zip(first.words, second.words, strict=True)):
            missed += (Counter(said) - Counter(one[place : place + 1] + other[place : place + 1])).total()
    return [errors.errors / errors.words, missed / errors.words]


def _training(pairing: Pairing) -> list[float]:
    with TemporaryDirectory() as empty, patch.dict(os.environ, TALKOVER_FITTED=empty):
        began = time.monotonic()
        decoder_for(pairing, "compose", (), voices=1)
        return [pairing.voices[0].seconds, time.monotonic() - began]


def _hits(pairing: Pairing, heard: list[list[str]], voice: int) -> np.ndarray:
    return np.array([words == trial[voice].words for words, trial in zip(heard, pairing.trials, strict=True)])


def _share(share: float) -> str:
    return f"{100 * share:.1f}"
