"""How often a stored voice is named in a recording, and how often a stranger is given a stored name."""

import os
import tempfile
from collections import Counter
from pathlib import Path

import talkover
from talkover.transcript import Transcript


def main(trials: Path) -> None:
    """The store holds the people in a recording, then every speaker in the set, then all but those people."""
    samples = {path.stem: path for path in sorted(trials.glob("*/samples/*.flac"))}
    counts = Counter[tuple[str, str]]()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TALKOVER_FITTED=f"{folder}/fitted")
        for mixture in sorted(trials.glob("*/mix.flac")):
            reference = talkover.read_transcript(mixture.with_name("reference.json"))
            present = set(reference.speakers)
            for store, names in {"present": present, "all": set(samples), "absent": set(samples) - present}.items():
                os.environ.update(TALKOVER_VOICES=f"{folder}/{mixture.parent.name}-{store}")
                for name in names:
                    talkover.enroll(name, samples[name])
                for name, label in _labels(mixture, reference).items():
                    counts[store, "rightly" if name == label else "wrongly" if label in samples else "not at all"] += 1
    for (store, how), count in sorted(counts.items()):
        print(f"stored: {store}; named {how}: {count}")


def _labels(mixture: Path, reference: Transcript) -> dict[str, str]:
    """For each true speaker, the label whose turns lie most within theirs. Names are settled before adaptation."""
    separation = talkover.separate(mixture, method="none")

    def shared(speaker: str, label: str) -> float:
        own = [segment for segment in reference.segments if segment.speaker == speaker]
        return sum(max(min(s.end, end) - max(s.start, start), 0) for s in own for start, end in separation.times(label))

    return {one: max(separation.speakers, key=lambda label: shared(one, label)) for one in reference.speakers}
