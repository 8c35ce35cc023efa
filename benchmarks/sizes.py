"""Processor time and memory at a usual size and at ten times that size."""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import islice, product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy.io import wavfile

import talkover
from benchmarks.cost import cost_of
from benchmarks.serving.example import INTERVIEW, TALKOVER, VOICES
from talkover import Segment, Transcript, Word
from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.files import write_text
from talkover.formats.seglst import to_seglst

WORDS = "one two three four five six seven eight nine ten red green blue north south east west open close stop"
QUICK = ["--model=tiny", "--no-adapt"]


def _transcript(path: Path, hours: int, wrong: float = 0) -> Path:
    """Two people who overlap by a second, at 150 words a minute."""
    rng, vocabulary = np.random.default_rng(0), WORDS.split()
    segments = []
    for turn in range(hours * 600 - 1):  # ASS holds no time past ten hours
        words = [Word(str(rng.choice(vocabulary)), at, at + 0.4, 0.9) for at in turn * 6 + np.arange(15) * 7 / 15]
        words = [replace(word, text="what") if rng.random() < wrong else word for word in words]
        segments.append(Segment.of("AB"[turn % 2], words))
    write_text(path, to_seglst(Transcript("talk", tuple(segments))))
    return path


def _converting(folder: Path, hours: int) -> list[object]:
    return ["convert", _transcript(folder / "talk.json", hours), "--format=all", "-o", folder / "out"]


def _scoring(folder: Path, hours: int) -> list[object]:
    return ["score", _transcript(folder / "said.json", hours), _transcript(folder / "heard.json", hours, 0.1)]


def _enrolling(folder: Path, minutes: int) -> list[object]:
    wavfile.write(folder / "long.wav", RATE, np.resize(read_audio(INTERVIEW), minutes * 60 * RATE))
    return ["enroll", "host", folder / "long.wav"]


def _storing(folder: Path, voices: int) -> list[object]:
    speech = read_audio(INTERVIEW)
    for n in range(voices):
        wavfile.write(folder / "sample.wav", RATE, speech[n * 1000 :][: 10 * RATE])
        talkover.enroll(f"voice {n}", folder / "sample.wav")
    return ["transcribe", INTERVIEW, *QUICK]


def _with_channels(folder: Path, channels: int) -> list[object]:
    wavfile.write(folder / "wide.wav", RATE, np.tile(np.resize(read_audio(INTERVIEW), 120 * RATE), (channels, 1)).T)
    return ["transcribe", folder / "wide.wav", *QUICK]


def _with_phrases(folder: Path, phrases: int) -> list[object]:
    lines = islice(map(" ".join, product(WORDS.split(), repeat=3)), 0, 8000, 8000 // phrases)
    write_text(folder / "phrases.txt", "\n".join(lines))
    return ["transcribe", INTERVIEW, *VOICES, "--method=compose", "--grammar", folder / "phrases.txt"]


JOBS: dict[str, tuple[Callable[[Path, int], list[object]], int]] = {
    "hours converted to every format": (_converting, 1),
    "hours scored": (_scoring, 1),
    "minutes enrolled": (_enrolling, 10),
    "stored voices": (_storing, 10),
    "channels": (_with_channels, 1),
    "phrases": (_with_phrases, 400),
}


def main(*only: str) -> None:
    """Each command runs in a process of its own, with empty caches. Name words of a row to run only that row."""
    for title, (prepare, usual) in JOBS.items():
        if not only or any(word in title for word in only):
            costs = [_cost(prepare, size) for size in (usual, 10 * usual)]
            print(f"| {usual} and {10 * usual} {title} |", " | ".join(costs), "|", flush=True)


def _cost(prepare: Callable[[Path, int], list[object]], size: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TALKOVER_VOICES=f"{folder}/voices", TALKOVER_FITTED=f"{folder}/fitted")
        # Apart, since a child's peak memory starts from its parent's. A fork server would keep the first folder.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            arguments = pool.submit(prepare, Path(folder), size).result()
        cost = cost_of([*TALKOVER, *arguments], f"talkover {arguments[0]} failed")
    return f"{cost['cpu_seconds']:.0f} s, {cost['peak_mb']:.0f} MB"
