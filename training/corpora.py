"""List the clips of each training corpus, with their speakers."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

type Listing = Iterator[tuple[str, Path]]

# Published figures are measured on these, so they must stay out of the weights.
TRIAL_SUBSETS = {"dev-clean", "test-clean"}
TRIAL_READERS = {"7367"}


def librispeech(root: Path) -> Listing:
    for path in sorted(root.rglob("*-*-*.flac")):
        reader = path.name.split("-")[0]
        if reader not in TRIAL_READERS and TRIAL_SUBSETS.isdisjoint(path.resolve().parts):
            yield reader, path


def common_voice(root: Path) -> Listing:
    clips = {path.name: path for path in root.rglob("*.mp3")}
    for table in sorted(root.rglob("validated.tsv")):
        with table.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                if row["path"] in clips:
                    yield row["client_id"][:16], clips[row["path"]]


def folder_per_speaker(root: Path) -> Listing:
    for path in sorted(root.rglob("*")):
        if path.suffix.lower() == ".wav":
            yield path.parent.name, path


CORPORA: dict[str, Callable[[Path], Listing]] = {
    "librispeech": librispeech,
    "commonvoice": common_voice,
    "speechocean": folder_per_speaker,
    "an4": folder_per_speaker,
    "noise": folder_per_speaker,
    "music": folder_per_speaker,
}
