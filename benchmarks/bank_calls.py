"""Build trial sets of real telephone calls, from the Harper Valley Bank corpus of Gridspace and Stanford."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.ordinary_files import save
from talkover import Segment, Transcript
from talkover.audio import Samples
from talkover.audio.read import read_audio
from talkover.files import write_text
from talkover.formats.seglst import to_seglst

ROLES = ("agent", "caller")
NOT_A_WORD = re.compile(r"\[\w+\]|<unk>|\S+~")  # noises, and words that were not made out or not finished
IN_STEP_MS = 10
LINE_RATE = 8000


@dataclass(frozen=True)
class Call:
    name: str
    sides: dict[str, Path]  # by speaker
    reference: Transcript
    in_step: bool  # whether the two recordings started together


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
    calls = [_read(path) for path in sorted(corpus.glob("metadata/*.json"))]
    for call in _chosen(calls, tuning, calls_each):
        sides = list(map(read_audio, call.sides.values()))
        channels = np.stack([side[: min(map(len, sides))] for side in sides]) * np.float32(0.5)
        for name, samples, layout in (("bank-calls", channels.sum(0), "mono"), ("bank-channels", channels, "stereo")):
            write_text(out / name / call.name / "reference.json", to_seglst(call.reference))
            _save(out / name / call.name / "mix.flac", samples, layout)
        for speaker in call.sides:
            if other := next((one for one in calls if one is not call and speaker in one.reference.speakers), None):
                _save(out / "bank-calls" / call.name / "samples" / f"{speaker}.flac", read_audio(other.sides[speaker]))


def _read(metadata: Path) -> Call:
    corpus, parties = metadata.parent.parent, json.loads(metadata.read_bytes())
    speakers = {role: str(parties[role]["speaker_id"]) for role in ROLES}
    turns = sorted(json.loads((corpus / "transcript" / metadata.name).read_bytes()), key=lambda turn: turn["start_ms"])
    segments = (
        Segment(
            speakers[turn["speaker_role"]], start := turn["start_ms"] / 1000, start + turn["duration_ms"] / 1000, words
        )
        for turn in turns
        if (words := " ".join(NOT_A_WORD.sub("", turn["human_transcript"]).split()))
    )
    return Call(
        metadata.stem,
        {speaker: corpus / "audio" / role / f"{metadata.stem}.wav" for role, speaker in speakers.items()},
        Transcript("mix", tuple(segments)),
        in_step=all(abs(turn["offset_ms"] - turn["start_ms"]) < IN_STEP_MS for turn in turns),
    )


def _chosen(calls: list[Call], tuning: bool, calls_each: int) -> Iterator[Call]:
    """The first ones that fit, and no two between the same people."""
    counts, pairs = Counter[str](), set[frozenset[str]]()
    for call in calls:
        pair = frozenset(call.reference.speakers)
        free = all((int(speaker) % 2 == 0) == tuning and counts[speaker] < calls_each for speaker in pair)
        if free and call.in_step and len(pair) == 2 and pair not in pairs:
            counts.update(pair)
            pairs.add(pair)
            yield call


def _save(path: Path, samples: Samples, layout: str = "mono") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    save(path, samples, "flac", LINE_RATE, layout)
