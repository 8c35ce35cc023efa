"""Plain text: a line for each segment, in order of its start."""

from talkover.formats.timing import milliseconds
from talkover.transcript import Transcript


def clock(seconds: float) -> str:
    minutes, tenths = divmod((milliseconds(seconds) + 50) // 100, 600)
    hours, minutes = divmod(minutes, 60)
    return f"{f'{hours}:' if hours else ''}{minutes:02}:{tenths / 10:04.1f}"


def to_text(transcript: Transcript) -> str:
    return "".join(f"[{clock(s.start)} - {clock(s.end)}] {s.speaker}: {s.text}\n" for s in transcript.segments)
