"""Whisper, through faster-whisper. Passages come already cut to one window, so they are decoded in batches."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens

from talkover.audio import RATE, Samples
from talkover.audio.features import FEATURE_HOP
from talkover.audio.level import audible
from talkover.audio.spans import Span
from talkover.audio.speech import speech_chances, speech_spans
from talkover.device import choose_device
from talkover.errors import TalkoverError, TalkoverWarning
from talkover.progress import Progress
from talkover.recognition import Passage
from talkover.recognition.languages import Chances, Languages
from talkover.recognition.punctuation import is_unpunctuated, punctuated_like
from talkover.recognition.skips import with_skipped
from talkover.recognition.whisper_encoding import STEP_RATE, WINDOW_FRAMES, WhisperFrontEnd, encode, stacked
from talkover.recognition.whisper_files import whisper_folder
from talkover.recognition.whisper_parts import encoded_silence, hear_part
from talkover.recognition.whisper_words import aligned, later_by
from talkover.settings import Settings
from talkover.transcript import Word

BATCH, WIDE_BEAM = 4, 5
LOOPING = 2.4  # text that compresses better than this is one phrase over and over
# The penalty comes last, since it also counts against every full stop but the first.
AGAINST_LOOPS = ({"no_repeat_ngram_size": 8}, {"no_repeat_ngram_size": 8, "repetition_penalty": 1.1})
PUNCTUATED = "1, 2. 3?"  # a prompt with punctuation, in no language
NO_SPEECH, UNSURE = 0.6, -1.0  # Whisper's own thresholds for a window with nothing in it
REST_SECONDS = 2.0  # this much speech after the last word gets a window of its own
LANGUAGE_STRIDE, PHRASE_STEPS = 4, 64  # the decoder's time goes with the steps that it is shown


class Whisper:
    longest_seconds = WINDOW_FRAMES * FEATURE_HOP / RATE

    def __init__(self, model: WhisperModel, language: str | None = None, prompt: str | None = None) -> None:
        self.model, self.prompt = model, prompt
        self.front_end = WhisperFrontEnd(model.feature_extractor.mel_filters)
        self.given = language or (None if model.model.is_multilingual else "en")
        self.languages = Languages()

    @property
    def language(self) -> str | None:
        return self.given or self.languages.main

    def recognise(self, passages: Iterable[Passage]) -> Iterator[list[Word]]:
        waiting = (replace(passage, samples=audible(passage.samples)) for passage in passages)
        while batch := list(islice(waiting, BATCH)):
            heard = self._recognise(batch)
            self.languages.keep()
            yield from heard

    def _recognise(self, batch: list[Passage]) -> list[list[Word]]:
        features = [self.front_end.log_mel(one.samples) if one.log_mel is None else one.log_mel for one in batch]
        encoded = [encode(self.model, one) for one in features]  # as quick on a CPU as a batch, in far less memory
        tokenizers = [self._tokenizer(language) for language in self._languages(encoded, batch)]
        beam = WIDE_BEAM if any(passage.separated for passage in batch) else 1
        results = self._generate(encoded, tokenizers, self.prompt, beam_size=beam)
        return [self._words(*parts) for parts in zip(batch, encoded, tokenizers, results, strict=True)]

    def _languages(self, encoded: list[Samples], batch: list[Passage]) -> list[str]:
        if self.given:
            return [self.given] * len(batch)
        detected = list(zip(batch, self._detect([one[:, ::LANGUAGE_STRIDE] for one in encoded]), strict=True))
        for passage, chances in detected:
            self.languages.vote(chances, len(passage.samples))
        return [self.languages.choose(_who(passage), chances, len(passage.samples)) for passage, chances in detected]

    def _changes(self, passage: Passage, encoded: Samples, speech: Samples, language: str) -> list[int]:
        """Where the language changes within a passage, in samples."""
        phrases = speech_spans(speech, len(passage.samples))
        if self.given or len(phrases) < 2:
            return []
        moments = (np.linspace(*phrase, PHRASE_STEPS, endpoint=False, dtype=int) for phrase in phrases)
        chances = self._detect([encoded[:, own * STEP_RATE // RATE] for own in moments])
        return self.languages.changes(_who(passage), language, dict(zip(phrases, chances, strict=True)))

    def _detect(self, encoded: list[Samples]) -> list[Chances]:
        detected = self.model.model.detect_language(stacked(encoded))
        return [{token.strip("<|>"): chance for token, chance in chances} for chances in detected]

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self.model.hf_tokenizer, self.model.model.is_multilingual, "transcribe", language)

    def _generate(
        self, encoded: list[Samples], tokenizers: list[Tokenizer], prompt: str | None, **search: Any
    ) -> list[Any]:
        context = tokenizers[0].encode(" " + prompt.strip()) if prompt else []
        return self.model.model.generate(
            stacked(encoded),
            [self.model.get_prompt(tokenizer, context, without_timestamps=True) for tokenizer in tokenizers],
            suppress_tokens=list(get_suppressed_tokens(tokenizers[0], [-1])),
            return_scores=True,
            return_no_speech_prob=True,
            **search,
        )

    def _words(self, passage: Passage, encoded: Samples, tokenizer: Tokenizer, result: Any) -> list[Word]:
        speech, length = speech_chances(passage.samples), len(passage.samples)
        if changes := self._changes(passage, encoded, speech, tokenizer.language_code):
            return [word for span in pairwise([0, *changes, length]) for word in self._apart(passage, Span(*span))]
        for search in AGAINST_LOOPS:
            if get_compression_ratio(tokenizer.decode(result.sequences_ids[0])) > LOOPING:
                (result,) = self._generate([encoded], [tokenizer], self.prompt, beam_size=4, **search)
        tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
        if not tokens or (result.no_speech_prob > NO_SPEECH and result.scores[0] < UNSURE):
            return []
        if is_unpunctuated(text := tokenizer.decode(tokens)):
            (again,) = self._generate([encoded], [tokenizer], PUNCTUATED, beam_size=1)
            tokens = tokenizer.encode(" " + punctuated_like(text, tokenizer.decode(again.sequences_ids[0])))
        words = aligned(self.model, tokenizer, tokens, encoded, length // FEATURE_HOP)
        if not words:
            return []
        rest = self._rest(passage, round(words[-1].end * RATE))
        end = words[-1].end if rest else length / RATE
        return with_skipped(words, speech, end, partial(hear_part, self.model, tokenizer, encoded)) + rest

    def _rest(self, passage: Passage, start: int) -> list[Word]:
        """Whisper stops early by choice, or at its 224 tokens. In some scripts those last only 15 s."""
        rest, least = passage.samples[start:], REST_SECONDS * RATE
        if start < FEATURE_HOP or len(rest) < least:
            return []
        # Not `find_speech`: its second look would raise another voice's faint remains.
        if sum(span.length for span in speech_spans(speech_chances(rest), len(rest))) < least:
            return []
        return self._apart(passage, Span(start, len(passage.samples)))

    def _apart(self, passage: Passage, span: Span) -> list[Word]:
        """The words of part of a passage, heard in a window of its own."""
        first, last = (edge // FEATURE_HOP for edge in span)
        log_mel = None if passage.log_mel is None else passage.log_mel[first:last]
        (words,) = self._recognise([replace(passage, samples=passage.samples[slice(*span)], log_mel=log_mel)])
        return later_by(span.start / RATE, words)


def _who(passage: Passage) -> str:
    return passage.voice.digest if passage.voice else ""


@lru_cache(maxsize=1)
def _model(folder: Path, device: str) -> WhisperModel:
    if choose_device(device).type == "cuda":
        try:
            model = WhisperModel(str(folder), "cuda", compute_type="auto")
            encoded_silence(model)  # cuBLAS is loaded only on first use
            return model
        except (RuntimeError, ValueError) as error:
            problem = f"Whisper cannot use the GPU ({error}); it needs CUDA 12's cuBLAS and enough free memory"
            if device == "cuda":
                raise TalkoverError(f"--device cuda: {problem}") from error
            warnings.warn(f"{problem}, so it runs on the processor", TalkoverWarning, 1)
    try:
        return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=torch.get_num_threads())
    except (RuntimeError, ValueError) as error:
        raise TalkoverError(f"cannot load the Whisper model in {folder}: {error}") from error


def load(settings: Settings, progress: Progress) -> Whisper:
    choose_device(settings.device)  # before any download
    model = _model(whisper_folder(settings.model, progress), settings.device)
    language = settings.language and settings.language.lower().replace("_", "-").partition("-")[0]
    if language and language not in model.supported_languages:
        known = "only en" if len(model.supported_languages) == 1 else "codes such as en, de or zh"
        raise TalkoverError(f"--language {settings.language}: {settings.model} takes {known}")
    return Whisper(model, language, settings.initial_prompt)
