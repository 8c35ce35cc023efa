"""Read a transcription request. No field is ever opened as a path or an address."""

import base64
import io
import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import FormData, UploadFile

from talkover.audio import RATE
from talkover.audio.decode import decode_file
from talkover.audio.read import as_mono
from talkover.errors import TalkoverError
from talkover.formats.names import one_line
from talkover.recognition.whisper_files import hub_name
from talkover.server.refusal import Refusal
from talkover.settings import MAX_VOICES, Settings
from talkover.voices.samples import LEAST_SPEECH_SECONDS, as_clip
from talkover.voices.voice import Voice, checked_name

OPENAI_MODELS = [
    "whisper-1",
    "gpt-transcribe",
    "gpt-4o-transcribe",
    "gpt-4o-mini-transcribe",
    "gpt-4o-transcribe-diarize",
]
MAX_FIELDS, MAX_FIELD_BYTES = 100, 8 << 20
REFERENCE_SECONDS = 120
REFERENCES = "known_speaker_references"
NOT_AN_UPLOAD = "file must be the audio itself, uploaded as multipart/form-data"


class Fields(BaseModel):
    """OpenAI's fields, and three of talkover's. Others, such as chunking_strategy, are accepted and not used."""

    model: str | None = None
    response_format: Literal["json", "text", "srt", "vtt", "verbose_json", "diarized_json"] = "json"
    stream: bool = False
    language: str | None = Field(None, max_length=35)
    languages: list[str] = []
    prompt: str | None = Field(None, max_length=10_000)
    keywords: list[str] = []
    temperature: float = Field(0, ge=0, le=1)
    include: list[Literal["logprobs"]] = []
    timestamp_granularities: list[Literal["word", "segment"]] = ["segment"]
    known_speaker_names: list[str] = Field([], max_length=MAX_VOICES)
    speakers: int | None = Field(None, ge=1, le=MAX_VOICES)
    min_speakers: int | None = Field(None, ge=1, le=MAX_VOICES)
    max_speakers: int | None = Field(None, ge=1, le=MAX_VOICES)


LISTS = {name for name, one in Fields.model_fields.items() if isinstance(one.default, list)} | {REFERENCES}


@dataclass(frozen=True)
class Upload:
    file: UploadFile
    fields: Fields
    settings: Settings
    references: list[tuple[str, bytes]] = field(repr=False)  # a name and its audio

    @property
    def stem(self) -> str:
        return one_line(PureWindowsPath(self.file.filename or "").stem) or "audio"

    def voices(self) -> list[Voice]:
        """Decodes the references, so it belongs with the rest of the work."""
        try:
            return [_voice(name, content) for name, content in self.references]
        except TalkoverError as error:
            raise Refusal(400, str(error), REFERENCES) from error


def model_names(settings: Settings) -> list[str]:
    own = Path(settings.model).name if Path(settings.model).expanduser().is_dir() else hub_name(settings.model)
    return list(dict.fromkeys([own, "talkover", *OPENAI_MODELS]))


def check_model(name: str, settings: Settings) -> None:
    """OpenAI's names may end in a date."""
    known = model_names(settings)
    if not {name, hub_name(name), re.sub(r"-\d{4}-\d\d-\d\d$", "", name)} & {settings.model, *known}:
        raise Refusal(404, f"this server has no model {name[:100]!r}; use {known[0]}", "model", "model_not_found")


def read_form(form: FormData, settings: Settings) -> Upload:
    values: dict[str, Any] = {}
    for key, value in form.multi_items():
        if (name := key.partition("[")[0]) in LISTS:
            values.setdefault(name, []).append(value)
        elif value != "":
            values[name] = value
    try:
        fields = Fields.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refusal(400, f"{fault['loc'][0]}: {fault['msg']}", str(fault["loc"][0]), "invalid_value") from error
    check_model(fields.model or settings.model, settings)
    if not isinstance(values.get("file"), UploadFile):
        raise Refusal(400, NOT_AN_UPLOAD, "file")
    if fields.stream and fields.response_format in ("srt", "vtt", "verbose_json"):
        raise Refusal(400, "stream goes with the formats json, text and diarized_json", "stream")
    if len(values.get(REFERENCES, [])) != len(fields.known_speaker_names):
        raise Refusal(400, f"known_speaker_names and {REFERENCES} must be equally many", REFERENCES)
    try:
        names = [checked_name(name) for name in fields.known_speaker_names]
    except TalkoverError as error:
        raise Refusal(400, str(error), "known_speaker_names") from error
    references = list(zip(names, map(_data_in, values.get(REFERENCES, [])), strict=True))
    return Upload(values["file"], fields, _settings(fields, settings), references)


def _settings(fields: Fields, settings: Settings) -> Settings:
    language = fields.language or (fields.languages[0] if len(fields.languages) == 1 else settings.language)
    prompt = " ".join(filter(None, [fields.prompt, ", ".join(fields.keywords)]))[-10_000:] or settings.initial_prompt
    counts = fields.model_dump(include={"speakers", "min_speakers", "max_speakers"})
    return replace(settings, language=language, initial_prompt=prompt, **(counts if any(counts.values()) else {}))


def _data_in(url: str | UploadFile) -> bytes:
    try:
        if isinstance(url, str) and (start := re.match(r"data:[^,]*;base64,", url, re.IGNORECASE)):
            return base64.b64decode("".join(url[start.end() :].split()), validate=True)
    except ValueError:
        pass
    raise Refusal(400, f"each of {REFERENCES} must be a data URL, such as data:audio/wav;base64,…", REFERENCES)


def _voice(name: str, content: bytes) -> Voice:
    label, blocks = f"the reference for {name!r}", []
    for block in decode_file(io.BytesIO(content), label):
        blocks.append(block)
        if sum(one.shape[1] for one in blocks) > REFERENCE_SECONDS * RATE:
            raise TalkoverError(f"{label} is past the limit of {REFERENCE_SECONDS} s")
    voice = Voice(name, (as_clip(as_mono(blocks)),))
    if len(voice.speech(LEAST_SPEECH_SECONDS)) < round(LEAST_SPEECH_SECONDS * RATE):
        raise TalkoverError(f"{label} holds no speech")
    return voice
