"""Names and words, made safe for the places that they go."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, count

from talkover.files import file_name_for
from talkover.transcript import Segment, Transcript

# Line breaks of every kind, and what UTF-8 or XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


def one_line(text: str) -> str:
    return UNPRINTABLE.sub(" ", text).strip()


def printable(transcript: Transcript) -> Transcript:
    """With every name and word on one line, so that none can pose as another record."""

    def tidied(segment: Segment) -> Segment:
        words = tuple(replace(word, text=text) for word in segment.words if (text := one_line(word.text)))
        return replace(segment, speaker=one_line(segment.speaker), text=one_line(segment.text), words=words)

    return replace(
        transcript, session_id=one_line(transcript.session_id), segments=tuple(map(tidied, transcript.segments))
    )


def as_on_disk(name: str) -> str:
    """Equal for names that some file system takes for one."""
    return unicodedata.normalize("NFC", name).casefold()


def in_file_names(speakers: Iterable[str]) -> dict[str, str]:
    return _kept_apart(speakers, file_name_for, as_on_disk)


def as_field(name: str) -> str:
    """For formats whose fields end at a space, and whose comments start with a semicolon."""
    return re.sub(r"\s+|^;", "_", name) or "_"


def in_fields(speakers: Iterable[str]) -> dict[str, str]:
    return _kept_apart(speakers, as_field, str)


def _kept_apart(names: Iterable[str], spell: Callable[[str], str], key: Callable[[str], str]) -> dict[str, str]:
    spelt: dict[str, str] = {}
    for name in names:
        taken = set(map(key, spelt.values()))
        choices = chain([spell(name)], (f"{spell(name)}-{number}" for number in count(2)))
        spelt[name] = next(choice for choice in choices if key(choice) not in taken)
    return spelt
