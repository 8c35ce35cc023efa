"""Every choice that shapes a result. The command line, Python and the server all fill in this one class."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_type_hints

import cyclopts

from talkover.errors import TalkoverError

MAX_VOICES = 16


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to transcribe.

    Parameters
    ----------
    method
        How to tell voices apart in overlap: neural, softmask, maxvq, nmf, compose, joint, marginal or none.
    model
        The recogniser: a Whisper model's size, hub name or folder, or sphinx.
    language
        The spoken language, as a code such as en or de. Detected if not given.
    initial_prompt
        Text that shows Whisper the names and spellings to expect.
    speakers
        How many people speak, enrolled or not. Found from the recording if not given.
    min_speakers
        At least this many people speak.
    max_speakers
        At most this many people speak.
    stored_voices
        Name the speakers whose voices are stored, also those not given with --voice.
    adapt
        Adapt the network to the voices. Turning it off is quicker and makes more errors in overlap.
    grammar
        For compose, joint and marginal: a list of phrases, one a line, or a JSGF file.
    pronunciations
        For compose, joint and marginal: more words, in CMUdict's format.
    tune
        A setting of the chosen method, as KEY=VALUE. The method's page in the docs lists them.
    accept_cut_off
        Transcribe what there is of a recording that ends before its header says.
    device
        Where the models run. auto takes a GPU if there is one.
    """

    method: str = "neural"
    model: str = "openai/whisper-small"
    language: str | None = None
    initial_prompt: str | None = None
    speakers: int | None = None
    min_speakers: int | None = None
    max_speakers: int | None = None
    stored_voices: bool = True
    adapt: bool = True
    grammar: Path | None = None
    pronunciations: Path | None = None
    tune: list[str] = field(default_factory=list)
    accept_cut_off: bool = False
    device: Literal["auto", "cpu", "cuda"] = "auto"

    def __post_init__(self) -> None:
        for name in ("speakers", "min_speakers", "max_speakers"):
            if (count := getattr(self, name)) is not None and not 1 <= count <= MAX_VOICES:
                raise TalkoverError(f"--{name.replace('_', '-')} must be from 1 to {MAX_VOICES}, not {count}")
        counts = [count for count in (self.min_speakers, self.speakers, self.max_speakers) if count]
        if counts != sorted(counts):
            raise TalkoverError("--min-speakers, --speakers and --max-speakers contradict each other")
        if self.device not in ("auto", "cpu", "cuda"):
            raise TalkoverError(f"--device must be auto, cpu or cuda, not {self.device!r}")

    def tuned[T](self, kind: type[T]) -> T:
        """A method's own dataclass of settings, filled in from `tune`."""
        hints = get_type_hints(kind)
        known = [one.name for one in fields(kind)]  # type: ignore[arg-type]
        values: dict[str, Any] = {}
        for pair in self.tune:
            key, _, text = pair.partition("=")
            if (name := key.strip().replace("-", "_")) not in known:
                raise TalkoverError(
                    f"--method {self.method} has no setting {key!r}; it has {', '.join(known) or 'none'}"
                )
            try:
                values[name] = cyclopts.convert(hints[name], [text.strip()])
            except cyclopts.CycloptsError as error:
                raise TalkoverError(f"--tune {pair}: {text!r} is not a value that {key} takes") from error
        return kind(**values)
