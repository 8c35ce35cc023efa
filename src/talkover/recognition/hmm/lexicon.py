"""How words are pronounced. cmudict.txt.xz is CMUdict without its stress marks and variant numbers."""

import lzma
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path

from talkover.errors import TalkoverError
from talkover.files import read_text

type Pronunciation = tuple[str, ...]

PHONEMES = (
    *("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW"),
    *("B", "CH", "D", "DH", "F", "G", "HH", "JH", "K", "L", "M", "N", "NG", "P", "R", "S", "SH", "T", "TH"),
    *("V", "W", "Y", "Z", "ZH"),
)
DIGITS = dict(enumerate(("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")))
WORD = re.compile(r"[&%+@$€£]|(?:(?<!\S)-(?=\d))?\w+(?:['.-]\w+)*")  # a sign that is spoken counts as a word


def words_in(text: str) -> list[str]:
    """In lower case and without punctuation, which is how words are looked up and written."""
    return WORD.findall(_folded(text))


@dataclass(frozen=True)
class Lexicon:
    added: dict[str, list[Pronunciation]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path | None) -> Lexicon:
        """CMUdict, with the user's pronunciations from a file in its format."""
        added = defaultdict(list)
        for number, line in enumerate(read_text(path).splitlines() if path else [], 1):
            if not (parts := re.sub(r"#.*|^;;;.*", "", line).split()):
                continue
            word, phonemes = (
                re.sub(r"\(\d+\)$", "", _folded(parts[0])),
                [one.upper().rstrip("012") for one in parts[1:]],
            )
            if not phonemes:
                raise TalkoverError(f"{path}, line {number}: {word!r} needs its phonemes after it")
            if unknown := [one for one in phonemes if one not in PHONEMES]:
                raise TalkoverError(f"{path}, line {number}: {unknown[0]!r} is not one of {' '.join(PHONEMES)}")
            added[word.rstrip(".")].append(tuple(phonemes))
        return cls(dict(added))

    def pronounce(self, word: str) -> list[Pronunciation]:
        """Every known way to say it, the user's first."""
        listed = _cmudict().get(word) or _cmudict().get(f"{word}.", [])
        ways = [*self.added.get(word, []), *(tuple(way.split()) for way in listed)]
        return list(dict.fromkeys(ways or self._derived(word)))

    def _derived(self, word: str) -> list[Pronunciation]:
        if len(word) == 1 and word.isdecimal():
            return self.pronounce(DIGITS[int(word)])
        if "-" in word:
            parts = [self.pronounce(part) for part in word.split("-")]
            return [tuple(phoneme for ways in parts for phoneme in ways[0])] if all(parts) else []
        if word.endswith("'s") and word.count("'s") == 1:
            return [way + _possessive(way[-1]) for way in self.pronounce(word[:-2])]
        return []


def _possessive(last: str) -> Pronunciation:
    if last in ("S", "Z", "SH", "ZH", "CH", "JH"):
        return ("IH", "Z")
    return ("S",) if last in ("P", "T", "K", "F", "TH") else ("Z",)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")


@cache
def _cmudict() -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    for line in lzma.decompress((files(__package__) / "cmudict.txt.xz").read_bytes()).decode().splitlines():
        word, _, phonemes = line.partition(" ")
        entries.setdefault(word, []).append(phonemes)
    return entries
