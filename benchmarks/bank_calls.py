"""Build trial sets of real telephone calls, from the Harper Valley Bank corpus of Gridspace and Stanford."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.ordinary_files import save
from talkover import Segment, Transcript
from talkover.audio.read import read_audio
from talkover.files import write_text
from talkover.formats.seglst import to_seglst

ROLES = ("agent", "caller")
NOT_A_WORD = re.compile(r"\[\w+\]|<unk>|\S+~")  # noises, and words that were not made out or not finished
IN_STEP_MS = 10


def main(corpus: Path, out: Path, *, tuning: bool = False, calls_each: int = 1) -> None:
    """Build bank-calls, in mono, and bank-channels, with a channel for each party.

    Parameters
    ----------
    corpus
        The folder that holds audio, metadata and transcript.
    tuning
        Take the speakers with even numbers, on whom thresholds may be set. Published figures are from the odd ones.
    calls_each
        Nobody is in more calls than this.
    """
    for call, reference in _chosen(corpus, tuning, calls_each):
        sides = [read_audio(corpus / "audio" / role / f"{call}.wav") for role in ROLES]
        channels = np.stack([side[: min(map(len, sides))] for side in sides]) * np.float32(0.5)
        for name, samples, layout in (("bank-calls", channels.sum(0), "mono"), ("bank-channels", channels, "stereo")):
            write_text(out / name / call / "reference.json", to_seglst(reference))
            save(out / name / call / "mix.flac", samples, "flac", 8000, layout)


def _chosen(corpus: Path, tuning: bool, calls_each: int) -> Iterator[tuple[str, Transcript]]:
    """In the order of their names. Calls whose two recordings started apart are left out."""
    calls, pairs = Counter[int](), set[frozenset[int]]()
    for path in sorted(corpus.glob("metadata/*.json")):
        metadata, turns = json.loads(path.read_bytes()), json.loads((corpus / "transcript" / path.name).read_bytes())
        pair = frozenset(metadata[role]["speaker_id"] for role in ROLES)
        free = all((speaker % 2 == 0) == tuning and calls[speaker] < calls_each for speaker in pair)
        in_step = all(abs(turn["offset_ms"] - turn["start_ms"]) < IN_STEP_MS for turn in turns)
        reference = _reference(turns)
        if free and in_step and pair not in pairs and len(pair) == len(reference.speakers) == 2:
            calls.update(pair)
            pairs.add(pair)
            yield path.stem, reference


def _reference(turns: list[dict]) -> Transcript:
    segments = (
        Segment(turn["speaker_role"], turn["start_ms"] / 1000, (turn["start_ms"] + turn["duration_ms"]) / 1000, words)
        for turn in turns
        if (words := " ".join(NOT_A_WORD.sub("", turn["human_transcript"]).split()))
    )
    return Transcript("mix", tuple(sorted(segments, key=lambda segment: segment.start)))
