"""Arrange segments for reading: paragraphs while one person talks, and columns side by side while several do."""

from collections.abc import Iterator, Sequence

from talkover.transcript import Segment

# Each speaker's segments, in the order that they begin.
type Block = dict[str, list[Segment]]

OVERLAP_SECONDS = 0.3  # a briefer overlap is only a change of speaker
COLUMN_SECONDS = 20  # longer columns would drift apart, and not fit on a screen
PARAGRAPH_SECONDS, PARAGRAPH_PAUSE = 30, 3


def blocks_of(segments: Sequence[Segment]) -> list[Block]:
    groups: list[list[Segment]] = []
    for group in _simultaneous(segments):
        earlier = groups[-1] if groups else []
        one_voice = earlier and len({segment.speaker for segment in earlier + group}) == 1
        if (
            one_voice
            and group[0].start - earlier[-1].end < PARAGRAPH_PAUSE
            and group[0].start - earlier[0].start < PARAGRAPH_SECONDS
        ):
            earlier += group
        else:
            groups.append(group)
    return [{one.speaker: [own for own in group if own.speaker == one.speaker] for one in group} for group in groups]


def overlaps_of(segments: Sequence[Segment]) -> list[tuple[float, float]]:
    """The stretches in which two or more people speak."""
    found: list[tuple[float, float]] = []
    ends: dict[str, float] = {}
    for segment in segments:
        others = max((end for speaker, end in ends.items() if speaker != segment.speaker), default=0)
        if _is_overlap(segment, others):
            start, end = segment.start, min(segment.end, others)
            if found and start <= found[-1][1]:
                start, earlier_end = found.pop()
                end = max(end, earlier_end)
            found.append((start, end))
        ends[segment.speaker] = max(ends.get(segment.speaker, 0), segment.end)
    return found


def _is_overlap(segment: Segment, others_end: float) -> bool:
    shared = min(segment.end, others_end) - segment.start
    return shared > max(min(OVERLAP_SECONDS, (segment.end - segment.start) / 2), 0)


def _simultaneous(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    group: list[Segment] = []
    for segment in segments:
        others = max((one.end for one in group if one.speaker != segment.speaker), default=0)
        alone = len({one.speaker for one in group}) == 1
        if group and not (_is_overlap(segment, others) and (alone or segment.start - group[0].start < COLUMN_SECONDS)):
            yield group
            group = []
        group.append(segment)
    if group:
        yield group
