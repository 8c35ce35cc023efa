"""How often a stored voice is named in a recording, and how often a stranger is given a stored name."""

import os
import tempfile
from collections import Counter
from pathlib import Path

import talkover
from talkover.transcript import Transcript


def main(room_trials: Path) -> None:
    """The store holds 10 s of every speaker in the set, and then of all but those in the recording."""
    samples = {path.stem: path for path in sorted(room_trials.glob("*/samples/*.flac"))}
    counts = Counter[str]()
    with tempfile.TemporaryDirectory() as store:
        os.environ.update(TALKOVER_VOICES=f"{store}/voices", TALKOVER_FITTED=f"{store}/fitted")
        for name, path in samples.items():
            talkover.enroll(name, path)
        for mixture in sorted(room_trials.glob("*/mix.flac")):
            reference = talkover.read_transcript(mixture.with_name("reference.json"))
            labels = _labels(mixture, reference)
            counts["speakers"] += len(labels)
            counts["named rightly"] += sum(name == label for name, label in labels.items())
            counts["named wrongly"] += sum(name != label and label in samples for name, label in labels.items())
            for name in labels:
                talkover.remove_voice(name)
            counts["strangers given a name"] += sum(label in samples for label in _labels(mixture, reference).values())
            for name in labels:
                talkover.enroll(name, samples[name])
    print(dict(counts))


def _labels(mixture: Path, reference: Transcript) -> dict[str, str]:
    """For each true speaker, the label whose turns lie most within theirs. Names are settled before adaptation."""
    separation = talkover.separate(mixture, method="none")

    def shared(speaker: str, label: str) -> float:
        own = [segment for segment in reference.segments if segment.speaker == speaker]
        return sum(max(min(s.end, end) - max(s.start, start), 0) for s in own for start, end in separation.times(label))

    return {one: max(separation.speakers, key=lambda label: shared(one, label)) for one in reference.speakers}
