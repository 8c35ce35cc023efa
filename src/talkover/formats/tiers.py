"""Praat's TextGrid and ELAN's EAF, each with a tier for every speaker."""

from typing import NamedTuple

from praatio.utilities.textgrid_io import getTextgridAsStr
from pympi import Elan

from talkover.formats.timing import length_of, milliseconds
from talkover.transcript import Transcript

WORDLESS = "speech"  # an interval with no label would read as silence


class Interval(NamedTuple):
    start: int  # in milliseconds
    end: int
    label: str


def to_textgrid(transcript: Transcript) -> str:
    tiers = _tiers(transcript)
    last = max([1, milliseconds(length_of(transcript)), *(tier[-1].end for tier in tiers.values() if tier)])
    whole = {"xmin": 0, "xmax": last / 1000}
    grid = [
        {"class": "IntervalTier", "name": name, "entries": [(a / 1000, b / 1000, label) for a, b, label in tier]}
        | whole
        for name, tier in tiers.items()
    ]
    return getTextgridAsStr({"tiers": grid, **whole}, "long_textgrid", includeBlankSpaces=True)


def to_eaf(transcript: Transcript) -> str:
    document = Elan.Eaf(author="talkover")
    document.adocument["DATE"] = "1970-01-01T00:00:00Z"  # the same transcript gives the same file
    document.header["TIME_UNITS"] = "milliseconds"
    document.remove_tier("default")
    for name, tier in _tiers(transcript).items():
        document.add_tier(name, part=name)
        for interval in tier:
            document.add_annotation(name, *interval)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{Elan.to_string(document)}'


def _tiers(transcript: Transcript) -> dict[str, list[Interval]]:
    """Both programs want at least one tier, and intervals that last a while and do not overlap within it."""
    tiers: dict[str, list[Interval]] = {speaker: [] for speaker in transcript.speakers or [WORDLESS]}
    for segment in transcript.segments:
        tier, start = tiers[segment.speaker], milliseconds(segment.start)
        interval = Interval(start, max(milliseconds(segment.end), start + 1), segment.text or WORDLESS)
        if tier and start < tier[-1].end:
            earlier = tier.pop()
            interval = Interval(earlier.start, max(earlier.end, interval.end), f"{earlier.label} {interval.label}")
        tier.append(interval)
    return tiers
