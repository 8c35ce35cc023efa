"""Four readers, each split into speech to enrol and sentences to mix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.level import frame_powers, gain_for
from talkover.audio.read import audio_files, read_audio
from talkover.errors import TalkoverError
from talkover.evaluation.mixture import in_rounds
from talkover.files import read_text
from talkover.voices.samples import as_clip
from talkover.voices.voice import Clip, Voice

MOST_SENTENCES = 100  # this many are kept out of enrolment, however many are used
LONGEST_SENTENCE_SECONDS, ENROLLED_SECONDS, PASSAGE_SECONDS = 10, 600, 30


@dataclass(frozen=True)
class Reader:
    voice: Voice
    sentences: list[Clip]

    @property
    def name(self) -> str:
        return self.voice.name


@dataclass(frozen=True)
class Trial:
    """Sentences in a row that fill one passage. Those of two readers start together."""

    numbers: range
    sources: Samples  # (readers, samples), adding up to the standard level
    words: list[str]


def read_readers(folder: Path, names: Sequence[str], sentences: int) -> list[Reader]:
    """Readers may share prompts, which go by one file name. None is mixed with itself, or both enrolled and tested."""
    listings = {name: _listing(folder / name) for name in names}
    held_out: set[str] = set()
    tested = {}
    for name, listing in listings.items():
        clips = ((path, _clip(path, words)) for path, words in listing if path.stem not in held_out)
        short = ((path, clip) for path, clip in clips if len(clip.samples) <= LONGEST_SENTENCE_SECONDS * RATE)
        tested[name] = dict(islice(short, MOST_SENTENCES))
        held_out |= {path.stem for path in tested[name]}
        if len(tested[name]) < sentences:
            raise TalkoverError(f"{name} has only {len(tested[name])} sentences of up to {LONGEST_SENTENCE_SECONDS} s")
    return [
        Reader(Voice(name, tuple(_enrolled(listing, held_out))), list(tested[name].values())[:sentences])
        for name, listing in listings.items()
    ]


def trials(readers: Sequence[Reader], ratio_db: float = 0) -> Iterator[Trial]:
    """The first reader is `ratio_db` above the second."""
    start, count = 0, len(readers[0].sentences)
    while start < count:
        end = start + 1
        while end < count and _trial(readers, range(start, end + 1), 0).sources.shape[1] <= PASSAGE_SECONDS * RATE:
            end += 1
        yield _trial(readers, range(start, end), ratio_db)
        start = end


def _trial(readers: Sequence[Reader], numbers: range, ratio_db: float) -> Trial:
    clips = {reader.name: [reader.sentences[n] for n in numbers] for reader in readers}
    sources = np.stack(list(in_rounds(clips, ratio_db).sources().values()))
    words = [" ".join(str(clip.words) for clip in own) for own in clips.values()]
    return Trial(numbers, sources * np.float32(gain_for(frame_powers(sources.sum(axis=0)))), words)


def _listing(folder: Path) -> list[tuple[Path, str]]:
    paths = audio_files(folder)
    lines = (line for listing in folder.rglob("*.trans.txt") for line in read_text(listing).splitlines())
    words = {name: text for name, _, text in (line.partition(" ") for line in lines)}
    return [(path, words[path.stem]) for path in paths if words.get(path.stem)]


def _clip(path: Path, words: str) -> Clip:
    return as_clip(read_audio(path), words)


def _enrolled(listing: list[tuple[Path, str]], held_out: set[str]) -> Iterator[Clip]:
    seconds = 0.0
    for path, words in listing:
        if path.stem not in held_out and seconds < ENROLLED_SECONDS:
            yield (clip := _clip(path, words))
            seconds += len(clip.samples) / RATE
