"""Compare a method's settings by the signals alone, which is many times quicker than by their words."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from benchmarks.raj.corpus import Reader, trials
from benchmarks.raj.experiment import fit_separator
from benchmarks.raj.results import Results
from benchmarks.raj.tables import markdown
from talkover.audio import RATE, Samples
from talkover.evaluation.sdr import si_sdr
from talkover.recognition.sphinx.front_end import SphinxFrontEnd, cepstra
from talkover.separation import nmf
from talkover.separation.maxvq import Floored
from talkover.voices.voice import Clip, Voice

ENROLLED_SECONDS, MIXED_SECONDS = 120, 12

VARIANTS = (
    "none",
    "nmf",
    f"nmf {' '.join(nmf.PAPER)}",
    *(f"nmf {one}" for one in ("sparsity=0", "exponent=2", "mask=false", "weighting=1", "frames=3 sparsity=2")),
    *(f"maxvq bands={bands}" for bands in (25, 40, 64, 100)),
    "softmask",
    *(f"softmask {one}" for one in ("pairs=1", "bands=40", "bands=200")),
)


def variant_table(results: Results, methods: Sequence[str], pairs: Sequence[Sequence[Reader]], run: bool) -> str:
    rows = []
    for method in methods:
        found = [
            results.get((method, *(one.name for one in pair)), partial(_measure, method, pair) if run else None)
            for pair in pairs
        ]
        rows.append([method, *([f"{mean:.1f}" for mean in np.mean(found, axis=0)] if all(found) else "··")])
    return markdown(["Settings", "SI-SDR, dB", "cepstral error"], rows)


def _measure(method: str, pair: Sequence[Reader]) -> list[float]:
    sources = next(trials(pair)).sources[:, : MIXED_SECONDS * RATE]
    mixture = sources.sum(axis=0)
    separator = None if method == "none" else fit_separator(method, [_briefly(reader.voice) for reader in pair])
    estimates = separator.separate(mixture, [0, 1]) if separator else np.stack([mixture, mixture])
    errors = [_cepstra(estimate) - _cepstra(source) for estimate, source in zip(estimates, sources, strict=True)]
    return [float(np.mean(list(map(si_sdr, estimates, sources, strict=True)))), float(np.std(errors, axis=1).mean())]


@cache
def _briefly(voice: Voice) -> Voice:
    return Voice(voice.name, (Clip(voice.speech(ENROLLED_SECONDS)),), found=True)


def _cepstra(samples: Samples) -> Samples:
    return cepstra(Floored(SphinxFrontEnd())(samples))
