"""Processor time, with everything compiled and fitted beforehand."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from sklearn.decomposition import non_negative_factorization

from benchmarks.raj.corpus import Reader, trials
from benchmarks.raj.experiment import fit_separator
from benchmarks.raj.tables import markdown
from talkover.audio import RATE
from talkover.separation.factorisation import divergence, factorise
from talkover.separation.maxvq import Floored, MaxVqSeparator
from talkover.separation.pair_search import best_pairs
from talkover.separation.spectrogram import stft

SEARCHED_FRAMES = 500
FACTORISED_SECONDS, BASES, STEPS = 30, 100, 100


def _timed[T](work: Callable[[], T]) -> tuple[T, float]:
    began = time.process_time()
    return work(), time.process_time() - began


def pruning(pair: Sequence[Reader]) -> str:
    separator = fit_separator("maxvq", [reader.voice for reader in pair])
    assert isinstance(separator, MaxVqSeparator)
    first, second = separator.codebooks(separator.own)
    frames = Floored(separator.own)(next(trials(pair)).sources.sum(axis=0))[:SEARCHED_FRAMES]
    best_pairs(frames[:1], first, second)
    (pruned, quick), (full, slow) = (_timed(partial(best_pairs, frames, first, second, 1, p)) for p in (True, False))
    return (
        f"{len(first)} × {len(second)} codewords: {1000 * quick / len(frames):.2f} ms a frame with pruning and "
        f"{1000 * slow / len(frames):.2f} without, {slow / quick:.0f} times as fast; "
        f"the same pairs: {np.array_equal(pruned[:2], full[:2])}\n"
    )


def separation(pair: Sequence[Reader]) -> str:
    mixture, rows = next(trials(pair)).sources.sum(axis=0), []
    for method in ("nmf", "maxvq", "softmask"):
        separator = fit_separator(method, [reader.voice for reader in pair])
        separator.separate(mixture[:RATE], [0, 1])
        rows.append([method, f"{len(mixture) / RATE / _timed(partial(separator.separate, mixture, [0, 1]))[1]:.0f}"])
    return markdown(["Method", "times real time"], rows)


def factorisation(pair: Sequence[Reader]) -> str:
    """scikit-learn from each of its starts, and ours with as many steps."""
    spectra = np.abs(stft(pair[0].voice.speech(FACTORISED_SECONDS), 1024))
    theirs = partial(non_negative_factorization, spectra, n_components=BASES, solver="mu", beta_loss="kullback-leibler")
    runs: dict[str, Callable[[], tuple[np.ndarray, ...]]] = {
        f"scikit-learn, {start}": partial(theirs, init=start, max_iter=STEPS, tol=0, random_state=0)
        for start in ("random", "nndsvda")
    }
    runs |= {f"talkover, {steps} steps": partial(factorise, spectra, BASES, steps) for steps in (STEPS, STEPS * 3 // 2)}
    rows = []
    for name, run in runs.items():
        (activations, bases, *_), seconds = _timed(run)
        rows.append([name, f"{divergence(spectra, activations @ bases):.1f}", f"{seconds:.2f}"])
    return markdown(["NMF", "KL divergence", "seconds"], rows)
