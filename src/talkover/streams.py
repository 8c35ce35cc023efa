"""One stream for each voice: the recording itself where it speaks alone, and its share where it is overlapped."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.features import FEATURE_HOP, FrontEnd
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization.turns import Stretch, Turns
from talkover.progress import Progress, tracked
from talkover.separation import Reconstructor, Separator
from talkover.voices.voice import Voice

LONGEST = 30 * RATE
CONTEXT = RATE // 2  # heard on each side of an overlap
FADE = RATE // 100


@dataclass(frozen=True)
class Scene:
    """One microphone, with who speaks when on it and what takes them apart."""

    mixture: Track
    turns: Turns
    separator: Separator | None


@dataclass(frozen=True)
class Stream:
    voice: Voice
    track: Track  # as long as the recording, at the standard level
    gain: float  # what the source was multiplied by
    scene: Scene
    number: int  # among the scene's voices

    @property
    def spans(self) -> list[Span]:
        return self.scene.turns.spans[self.number]

    def at_source_level(self) -> Iterator[Samples]:
        return (block / self.gain for block in self.track.blocks())

    def overlaps(self, span: Span) -> list[Stretch]:
        return [one for one in self.scene.turns.during(span) if len(one.voices) > 1 and self.number in one.voices]

    def reconstruct(self, span: Span, log_mel: Samples, front_end: FrontEnd) -> None:
        """In `log_mel`, the features of `span`, replace the overlapped frames by the separator's own."""
        mixture, separator = self.scene.mixture, self.scene.separator
        assert isinstance(separator, Reconstructor)
        for overlap, voices in self.overlaps(span):
            first, last = ((edge - span.start) // FEATURE_HOP for edge in overlap)
            if last > first:
                heard = Span(span.start + first * FEATURE_HOP, span.start + last * FEATURE_HOP)
                log_mel[first:last] = separator.reconstruct(mixture.read(heard), voices, front_end)[
                    voices.index(self.number)
                ]


def split(scene: Scene, progress: Progress, stage: str = "Separating") -> list[Track]:
    """Without a separator, each voice has the whole mixture while it speaks."""
    mixture, turns, separator = scene.mixture, scene.turns, scene.separator
    tracks = [Track(mixture.length) for _ in turns.spans]
    for span, voices in tracked(list(_pieces(turns)), stage, progress):
        if separator is None or len(voices) == 1:
            heard = span.widened(FADE, mixture.length)
            shares = np.tile(mixture.read(heard), (len(voices), 1))
        else:
            heard = span.widened(CONTEXT, mixture.length)
            shares = separator.separate(mixture.read(heard), voices)
        faded = span.widened(FADE, mixture.length)
        weights = _cross_fade(span, faded, mixture.length)
        for voice, share in zip(voices, shares, strict=True):
            tracks[voice].write(faded.start, tracks[voice].read(faded) + weights * share[faded.within(heard)])
    return tracks


def _pieces(turns: Turns) -> Iterator[Stretch]:
    return (Stretch(piece, voices) for span, voices in turns.stretches for piece in span.pieces(LONGEST))


def _cross_fade(span: Span, faded: Span, length: int) -> Samples:
    """Weights that sum to one with those of the neighbouring spans, however short, so that no seam clicks."""
    at = np.arange(*faded)

    def past(edge: int) -> np.ndarray:
        return at >= edge if edge in (0, length) else np.clip((at - edge + FADE) / (2 * FADE), 0, 1)

    return np.subtract(past(span.start), past(span.end), dtype=np.float32)
