"""Whisper, through faster-whisper. Passages come already cut to one window, so they are decoded in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import torch
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens

from talkover.audio import RATE, Samples
from talkover.audio.features import FEATURE_HOP
from talkover.device import choose_device
from talkover.errors import TalkoverError
from talkover.progress import Progress
from talkover.recognition import Passage
from talkover.recognition.skips import with_skipped
from talkover.recognition.whisper_files import whisper_folder
from talkover.recognition.whisper_words import as_words, closed_text
from talkover.settings import Settings
from talkover.transcript import Word

WINDOW_FRAMES = 3000
BATCH = 4
SEPARATED_BEAM = 5
LOOPING = 2.4  # text that compresses better than this is one phrase over and over
NO_SPEECH, UNSURE = 0.6, -1.0  # Whisper's own thresholds for a window with nothing in it
STEP_RATE = 50  # of the encoder's output, and of timestamps
SILENCE_STRIDE, LANGUAGE_STRIDE = 8, 4  # the decoder's time goes with the steps that it is shown
BRIEF_SECONDS = 4  # in less, a beam favours saying the words twice
TOKENS_A_SECOND = 12  # more than anyone says
SURELY_ANOTHER_LANGUAGE, TELLING_SECONDS = 0.95, 10


@dataclass(frozen=True)
class WhisperFrontEnd:
    filters: Samples  # (bands, 201)

    @property
    def name(self) -> str:
        return f"whisper-{len(self.filters)}"

    def log_mel(self, samples: Samples) -> Samples:
        taper = torch.hann_window(400)
        spectrum = torch.stft(
            torch.tensor(samples), 400, FEATURE_HOP, window=taper, pad_mode="constant", return_complex=True
        )
        mel = torch.from_numpy(self.filters) @ spectrum[:, : len(samples) // FEATURE_HOP].abs().square()
        return mel.clamp_min(1e-10).log().T.numpy()


def as_window(log_mel: Samples) -> Samples:
    """Whisper's own scaling, on a window padded with silence."""
    scaled = np.full((log_mel.shape[1], WINDOW_FRAMES), -10, np.float32)
    scaled[:, : len(log_mel)] = log_mel.T / np.log(10)
    return (np.maximum(scaled, scaled.max() - 8) + 4) / 4


class Whisper:
    longest_seconds = WINDOW_FRAMES * FEATURE_HOP / RATE

    def __init__(self, model: WhisperModel, language: str | None = None, prompt: str | None = None) -> None:
        self.model, self.prompt = model, prompt
        self.front_end = WhisperFrontEnd(model.feature_extractor.mel_filters)
        self.given = language or (None if model.model.is_multilingual else "en")
        self.votes: dict[str, float] = {}

    @property
    def language(self) -> str | None:
        return self.given or max(self.votes, key=self.votes.__getitem__, default=None)

    def recognise(self, passages: Iterable[Passage]) -> Iterator[list[Word]]:
        waiting = iter(passages)
        while batch := list(islice(waiting, BATCH)):
            yield from self._recognise(batch)

    def _recognise(self, batch: list[Passage]) -> list[list[Word]]:
        features = [self.front_end.log_mel(one.samples) if one.log_mel is None else one.log_mel for one in batch]
        encoded = [_encoded(self.model, one) for one in features]  # as quick on a CPU as a batch, in far less memory
        tokenizers = [self._tokenizer(language) for language in self._languages(encoded, batch)]
        beam = SEPARATED_BEAM if any(passage.separated for passage in batch) else 1
        results = self._generate(encoded, tokenizers, beam_size=beam)
        return [self._words(*parts) for parts in zip(batch, encoded, tokenizers, results, strict=True)]

    def _languages(self, encoded: list[Samples], batch: list[Passage]) -> list[str]:
        """The recording's language, except for a long passage that is surely in another."""
        if self.given:
            return [self.given] * len(batch)
        thinned = _stacked([one[:, ::LANGUAGE_STRIDE] for one in encoded])
        detected = [chances[0] for chances in self.model.model.detect_language(thinned)]
        guesses = [
            (token[2:-2], chance, len(one.samples) / RATE) for (token, chance), one in zip(detected, batch, strict=True)
        ]
        for language, chance, seconds in guesses:
            self.votes[language] = self.votes.get(language, 0) + chance * seconds
        return [
            language if chance > SURELY_ANOTHER_LANGUAGE and seconds > TELLING_SECONDS else str(self.language)
            for language, chance, seconds in guesses
        ]

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self.model.hf_tokenizer, self.model.model.is_multilingual, "transcribe", language)

    def _generate(self, encoded: list[Samples], tokenizers: list[Tokenizer], **search: Any) -> list[Any]:
        context = tokenizers[0].encode(" " + self.prompt.strip()) if self.prompt else []
        return self.model.model.generate(
            _stacked(encoded),
            [self.model.get_prompt(tokenizer, context, without_timestamps=True) for tokenizer in tokenizers],
            suppress_tokens=list(get_suppressed_tokens(tokenizers[0], [-1])),
            return_scores=True,
            return_no_speech_prob=True,
            **search,
        )

    def _words(self, passage: Passage, encoded: Samples, tokenizer: Tokenizer, result: Any) -> list[Word]:
        if get_compression_ratio(tokenizer.decode(result.sequences_ids[0])) > LOOPING:
            (result,) = self._generate(
                [encoded], [tokenizer], beam_size=4, no_repeat_ngram_size=8, repetition_penalty=1.1
            )
        tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
        if not tokens or (result.no_speech_prob > NO_SPEECH and result.scores[0] < UNSURE):
            return []
        words = self._aligned(tokenizer, tokens, encoded, len(passage.samples) // FEATURE_HOP)
        return words and with_skipped(words, passage.samples, partial(self._hear_part, encoded, tokenizer))

    def _aligned(self, tokenizer: Tokenizer, tokens: list[int], encoded: Samples, frames: int) -> list[Word]:
        return as_words(self.model.find_alignment(tokenizer, [tokens], _stacked([encoded]), frames)[0])

    def _hear_part(self, encoded: Samples, tokenizer: Tokenizer, start: float, end: float) -> list[Word]:
        """The decoder is shown one part of the window amid silence, so it cannot skip it. Nothing is encoded anew."""
        first, last = round(start * STEP_RATE), round(end * STEP_RATE)
        outside = [step for step in range(0, encoded.shape[1], SILENCE_STRIDE) if not first <= step < last]
        shown = np.concatenate([encoded[:, first:last], _encoded_silence(self.model)[:, outside]], axis=1)
        (result,) = self.model.model.generate(
            _stacked([shown]),
            [[*tokenizer.sot_sequence, tokenizer.timestamp_begin + first]],
            beam_size=SEPARATED_BEAM if end - start > BRIEF_SECONDS else 1,
            max_length=min(2 * round(TOKENS_A_SECOND * (end - start + 1)), self.model.max_length),
            max_initial_timestamp_index=encoded.shape[1],
            suppress_tokens=list(get_suppressed_tokens(tokenizer, [-1])),
        )
        tokens = closed_text(result.sequences_ids[0], tokenizer, last - STEP_RATE)
        words = self._aligned(tokenizer, tokens, shown, 2 * (last - first)) if tokens else []
        return [replace(word, start=word.start + start, end=word.end + start) for word in words]


def _encoded(model: WhisperModel, log_mel: Samples) -> Samples:
    return np.array(model.encode(as_window(log_mel)).to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32))


@lru_cache(maxsize=1)
def _encoded_silence(model: WhisperModel) -> Samples:
    return _encoded(model, np.zeros((0, len(model.feature_extractor.mel_filters)), np.float32))


def _stacked(encoded: list[Samples]) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.concatenate(encoded))


@lru_cache(maxsize=1)
def _model(folder: Path, device: str) -> WhisperModel:
    try:
        compute = "int8" if device == "cpu" else "auto"
        return WhisperModel(str(folder), device, compute_type=compute, cpu_threads=torch.get_num_threads())
    except (RuntimeError, ValueError) as error:
        raise TalkoverError(f"cannot load the Whisper model in {folder}: {error}") from error


def load(settings: Settings, progress: Progress) -> Whisper:
    device = choose_device(settings.device).type
    model = _model(whisper_folder(settings.model, progress), device)
    language = settings.language and settings.language.lower().replace("_", "-").partition("-")[0]
    if language and language not in model.supported_languages:
        known = "only en" if len(model.supported_languages) == 1 else "codes such as en, de or zh"
        raise TalkoverError(f"--language {settings.language}: {settings.model} takes {known}")
    return Whisper(model, language, settings.initial_prompt)
