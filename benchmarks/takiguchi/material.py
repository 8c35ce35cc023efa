"""The tasks: who is enrolled with what, the grammar, and which clips are spoken over which."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, cycle
from pathlib import Path

import numpy as np

from benchmarks.alignment import alignable, aligned, said
from talkover.audio import RATE, Samples
from talkover.audio.level import at_standard_level, frame_powers, gain_for
from talkover.audio.read import audio_files
from talkover.files import write_text
from talkover.recognition.hmm.lexicon import DIGITS, Lexicon, words_in
from talkover.voices.samples import read_clips
from talkover.voices.voice import Clip, Voice

LEAST_PHONEMES = 5
TEST_WORDS, TUNING_WORDS = 200, 200
TRAINING_SECONDS = 30 * 60
GRID = """#JSGF V1.0;
grammar grid;
public <sentence> = (bin | lay | place | set) (blue | green | red | white) (at | by | in | with) <letter> <digit>
    (again | now | please | soon);
<letter> = a | b | c | d | e | f | g | h | i | j | k | l | m | n | o | p | q | r | s | t | u | v | x | y | z;
<digit> = zero | one | two | three | four | five | six | seven | eight | nine;
"""


@dataclass(frozen=True)
class Spoken:
    samples: Samples
    words: list[str]
    to_standard: float = 1.0  # the gain that training would have given it

    @classmethod
    def of(cls, clip: Clip) -> Spoken:
        return cls(clip.samples - clip.samples.mean(), words_in(clip.words or ""), gain_for(frame_powers(clip.samples)))


@dataclass(frozen=True, eq=False)
class Pairing:
    voices: tuple[Voice, Voice]  # the target, then the interferer
    trials: Sequence[tuple[Spoken, Spoken]]
    grammar: Path
    pronunciations: Path | None = None
    chatter: Sequence[Spoken] = ()  # whole sentences of the interferer's, which the grammar does not hold


@dataclass(frozen=True)
class Material:
    corpora: Path
    folder: Path
    tuning: bool = False  # take the clips that settings are chosen on, in place of the test's

    @cached_property
    def digits(self) -> list[Pairing]:
        """Each of three men under the next. Takes 0 to 9 test, 10 to 19 tune, and 20 to 49 train."""
        voices, spoken, pairings = [], [], []
        for name in ("jackson", "nicolas", "theo"):
            folder = self.corpora / "digits" / name
            tens = [int(path.stem.rpartition("_")[2]) // 10 for path in audio_files(folder)]
            clips = list(zip(tens, read_clips(folder), strict=True))
            voices.append(Voice(name, tuple(clip for ten, clip in clips if ten >= 2)))
            spoken.append([Spoken.of(clip) for ten, clip in clips if ten == self.tuning])
        grammar = self._file("digits.txt", "\n".join(DIGITS.values()))
        for target, other in ((0, 1), (1, 2), (2, 0)):
            trials = zip(_shuffled(spoken[target], target), _shuffled(spoken[other], 3 + other), strict=True)
            pairings.append(Pairing((voices[target], voices[other]), list(trials), grammar))
        return pairings

    @cached_property
    def words(self) -> list[Pairing]:
        """Words that bdl reads once and 7367 never, cut out of their sentences. No such sentence is trained on."""
        first, second = (list(read_clips(self.corpora / "readers" / name)) for name in ("bdl", "7367"))
        counts = Counter(word for clip in first + second for word in said(clip))
        rare = [(clip, [word for word in _long_words(clip) if counts[word] == 1]) for clip in _shuffled(first, 0)]
        held = [(clip, words) for clip, words in rare if words]
        held = held[: int(np.searchsorted(np.cumsum([len(words) for _, words in held]), TEST_WORDS + TUNING_WORDS)) + 1]
        others = [(clip, words) for clip in second if (words := _long_words(clip))][:24]
        targets = self._cut("bdl", held)
        targets = targets[TEST_WORDS : TEST_WORDS + TUNING_WORDS] if self.tuning else targets[:TEST_WORDS]
        interferers = _shuffled(self._cut("7367", others), self.tuning)
        voices = _trained_on("bdl", first, held), _trained_on("7367", second, others)
        grammar = self._file("words.txt", "\n".join(one.words[0] for one in targets))
        chatter = [Spoken.of(clip) for clip, _ in others[self.tuning :: 2]]
        return [Pairing(voices, list(zip(targets, cycle(interferers))), grammar, chatter=chatter)]

    @cached_property
    def grid(self) -> list[Pairing]:
        """One man over himself, enrolled twice with 200 sentences each."""
        clips = _shuffled(list(read_clips(self.corpora / "grid" / "s1")), 0)
        voices = Voice("first", tuple(clips[100:300])), Voice("second", tuple(clips[300:]))
        trials = [(Spoken.of(a), Spoken.of(b)) for a, b in zip(clips[:100:2], clips[1:100:2], strict=True)]
        return [Pairing(voices, trials, self._file("grid.jsgf", GRID), self._file("grid.dict", "a EY\nz Z EH D\n"))]

    def _file(self, name: str, text: str) -> Path:
        write_text(path := self.folder / f"{'tuning-' * self.tuning}{name}", text)
        return path

    def _cut(self, reader: str, sentences: Sequence[tuple[Clip, list[str]]]) -> list[Spoken]:
        path = self.folder / f"{reader}.alignments.json"
        if not path.exists():
            write_text(path, json.dumps(aligned([clip for clip, _ in sentences])))
        times = json.loads(path.read_bytes())
        return [
            Spoken(at_standard_level(clip.samples)[start:end], [word])
            for clip, wanted in sentences
            for word, start, end in times[clip.digest]
            if word in wanted
        ]


def _long_words(clip: Clip) -> list[str]:
    words = dict.fromkeys(said(clip) if alignable(clip) else [])
    return [word for word in words if len(Lexicon().pronounce(word)[0]) >= LEAST_PHONEMES]


def _trained_on(name: str, clips: list[Clip], held: Sequence[tuple[Clip, list[str]]]) -> Voice:
    left = [clip for clip in clips if clip not in dict(held)]
    ends = accumulate(len(clip.samples) / RATE for clip in left)
    return Voice(name, tuple(clip for clip, end in zip(left, ends, strict=True) if end <= TRAINING_SECONDS))


def _shuffled(items: list, seed: int) -> list:
    return [items[n] for n in np.random.default_rng(int(seed)).permutation(len(items))]
