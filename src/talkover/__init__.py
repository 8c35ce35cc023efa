"""Writes down what each person said, also while they talk over each other."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import talkover.telemetry  # noqa: F401 (before any dependency)

if TYPE_CHECKING:
    from talkover.errors import TalkoverError, TalkoverWarning
    from talkover.evaluation.mixture import mix
    from talkover.evaluation.score import score
    from talkover.formats import read_transcript
    from talkover.pipeline import separate, transcribe
    from talkover.separated import Separation
    from talkover.settings import Settings
    from talkover.transcript import Segment, Transcript, Word
    from talkover.voices.speaker import enroll_speaker
    from talkover.voices.store import enroll, list_voices, remove_voice

# Imported on first use, so that `talkover --help` loads nothing heavy.
_HOMES = {
    "errors": ["TalkoverError", "TalkoverWarning"],
    "evaluation.mixture": ["mix"],
    "evaluation.score": ["score"],
    "formats": ["read_transcript"],
    "pipeline": ["separate", "transcribe"],
    "separated": ["Separation"],
    "settings": ["Settings"],
    "transcript": ["Segment", "Transcript", "Word"],
    "voices.speaker": ["enroll_speaker"],
    "voices.store": ["enroll", "list_voices", "remove_voice"],
}

__all__ = [
    "Segment", "Separation", "Settings", "TalkoverError", "TalkoverWarning", "Transcript", "Word", "enroll",
    "enroll_speaker", "list_voices", "mix", "read_transcript", "remove_voice", "score", "separate", "transcribe",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"talkover.{home}"), name)
    raise AttributeError(f"module 'talkover' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
