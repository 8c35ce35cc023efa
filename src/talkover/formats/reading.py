"""What every reader checks."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from talkover.errors import TalkoverError
from talkover.transcript import Segment, Transcript


def seconds(value: Any) -> float:
    if not 0 <= (number := float(value)) < math.inf:
        raise ValueError(value)
    return number


def one_recording(path: Path, sessions: Iterable[str], segments: Iterable[Segment]) -> Transcript:
    names = set(sessions) or {path.stem}
    if len(names) > 1:
        raise TalkoverError(f"{path}: holds {len(names)} recordings (session_id); give one at a time")
    return Transcript(names.pop(), tuple(sorted(segments, key=lambda segment: segment.start)))
