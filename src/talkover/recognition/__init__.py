"""Recognisers turn one voice's speech into words. Each owns its front end."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

from talkover.audio import Samples
from talkover.audio.features import FrontEnd
from talkover.progress import Progress
from talkover.settings import Settings
from talkover.transcript import Word

if TYPE_CHECKING:
    from talkover.audio.spans import Span
    from talkover.audio.track import Track
    from talkover.voices.voice import Voice

# Each entry names a function like `load_recogniser`. Any other --model is a Whisper model.
RECOGNISERS = {"sphinx": "talkover.recognition.sphinx:load"}
WHISPER = "talkover.recognition.whisper:load"

# Methods that recognise the mixture without separating it. Each entry names a function that takes the
# voices, the settings and the progress hook, and returns a `Decoder`.
DECODERS = {
    "compose": "talkover.recognition.hmm.composite:compose",
    "joint": "talkover.recognition.hmm.composite:joint",
    "marginal": "talkover.recognition.hmm.marginal:marginal",
}


@dataclass(frozen=True)
class Passage:
    """Speech of one voice, no longer than the recogniser's `longest_seconds`."""

    samples: Samples
    voice: Voice | None = None
    log_mel: Samples | None = None  # in the recogniser's front end; if given, it is heard in place of the samples
    separated: bool = False


class Recogniser(Protocol):
    @property
    def front_end(self) -> FrontEnd: ...

    @property
    def longest_seconds(self) -> float: ...

    @property
    def language(self) -> str | None:
        """As given, or as detected so far."""

    def recognise(self, passages: Iterable[Passage]) -> Iterator[list[Word]]:
        """The words of each passage in turn, timed from its start."""


class Decoder(Protocol):
    def decode(self, mixture: Track, speech: Sequence[Span], progress: Progress) -> list[list[Word]]:
        """Each voice's words, timed within the recording."""


def load_recogniser(settings: Settings, progress: Progress) -> Recogniser:
    """A recogniser for one recording. The models behind it stay loaded for the next."""
    return resolve_name(RECOGNISERS.get(settings.model, WHISPER))(settings, progress)
