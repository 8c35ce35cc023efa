"""The cache of models fitted to voices. Any entry can be deleted at any time."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

from talkover.entries import Arrays, key_of, read_entry, write_entry
from talkover.errors import TalkoverError, TalkoverWarning
from talkover.files import fitted_folder
from talkover.resume import forget_steps, once
from talkover.voices.voice import SPEECH_VERSION, Voice

MAX_BYTES = 1 << 30
ENTRIES = "*.fitted.safetensors"


def fitted(kind: str, voices: Sequence[Voice], recipe: object, fit: Callable[[], Arrays]) -> Arrays:
    """What `fit` returns, computed once for these voices and this `recipe`.

    The repr of `recipe` must hold every setting that shapes the result, with a number to raise when the code changes.
    """
    step = (kind, [voice.digest for voice in voices], SPEECH_VERSION, recipe)
    if any(voice.found for voice in voices):
        return once(step, fit)
    path = fitted_folder() / ENTRIES.replace("*", f"{kind}-{key_of(step)}")
    if arrays := read_entry(path):
        return arrays
    arrays = fit()
    try:
        write_entry(path, arrays, clips=" ".join(clip.digest[:16] for voice in voices for clip in voice.clips))
    except TalkoverError as error:
        warnings.warn(f"{error}; the model will be fitted again next time", TalkoverWarning, 1)
    _drop_oldest()
    return arrays


def forget_models(clip_digests: set[str] | None) -> None:
    """Delete every model that was fitted to any of these clips or, given None, all models."""
    forget_steps()
    for path in fitted_folder().glob(ENTRIES):
        if clip_digests is None or _fitted_to(path, clip_digests):
            path.unlink(missing_ok=True)


def _fitted_to(path: Path, clip_digests: set[str]) -> bool:
    try:
        with safe_open(path, "np") as entry:
            clips = set((entry.metadata() or {}).get("clips", "").split())
    except OSError, SafetensorError:
        return True
    return any(digest[:16] in clips for digest in clip_digests)


def _drop_oldest() -> None:
    with suppress(OSError):  # another process may be doing the same
        total = 0
        for path in sorted(fitted_folder().glob(ENTRIES), key=lambda path: -path.stat().st_mtime):
            if (total := total + path.stat().st_size) > MAX_BYTES:
                path.unlink()
