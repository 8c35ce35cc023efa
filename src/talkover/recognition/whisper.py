"""Whisper, through faster-whisper. Passages come already cut to one window, so they are decoded in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from string import punctuation
from typing import Any

import ctranslate2
import numpy as np
import torch
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_compression_ratio, get_suppressed_tokens, merge_punctuations

from talkover.audio import RATE, Samples
from talkover.audio.features import FEATURE_HOP
from talkover.audio.speech import only_speech
from talkover.device import choose_device
from talkover.errors import TalkoverError
from talkover.progress import Progress
from talkover.recognition import Passage
from talkover.recognition.whisper_files import whisper_folder
from talkover.settings import Settings
from talkover.transcript import Word

WINDOW_FRAMES = 3000
BATCH = 4
SEPARATED_BEAM = 5
LOOPING = 2.4  # text that compresses better than this is one phrase over and over
NO_SPEECH, UNSURE = 0.6, -1.0  # Whisper's own thresholds for a window with nothing in it
UNHEARD_SECONDS = 2.0  # this much speech without a word is heard again
WORTH_HEARING = 0.65  # mean confidence; under it, what Whisper skipped was another voice's remains
LONGEST_WORD_SECONDS = 1.2
SURELY_ANOTHER_LANGUAGE, TELLING_SECONDS = 0.95, 10
OPENERS, CLOSERS = "\"'“¿¡([{-", "\"'.。,，!！?？:：;”)]}、"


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
        # One by one: as quick on a CPU as a batch, in a fraction of the memory.
        encoded = [
            np.array(
                self.model.encode(as_window(one)).to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32)
            )
            for one in features
        ]
        tokenizers = [self._tokenizer(language) for language in self._languages(encoded, batch)]
        beam = SEPARATED_BEAM if any(passage.separated for passage in batch) else 1
        results = self._generate(encoded, tokenizers, beam_size=beam)
        return [self._words(*parts) for parts in zip(batch, encoded, tokenizers, results, strict=True)]

    def _languages(self, encoded: list[Samples], batch: list[Passage]) -> list[str]:
        """The recording's language, except for a long passage that is surely in another."""
        if self.given:
            return [self.given] * len(batch)
        detected = [chances[0] for chances in self.model.model.detect_language(_stacked(encoded))]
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
        frames = len(passage.samples) // FEATURE_HOP
        (timed,) = self.model.find_alignment(tokenizer, [tokens], _stacked([encoded]), frames)
        words = _as_words(timed)
        if not words:
            return []
        gaps = zip([0, *(word.end for word in words)], [*(word.start for word in words), np.inf], strict=True)
        missed = [word for start, end in gaps for word in self._unheard(passage, start, end)]
        return sorted(words + missed, key=lambda word: word.end) if missed else words

    def _unheard(self, passage: Passage, start: float, end: float) -> list[Word]:
        """Whisper can skip a sentence, and stop early by choice or at its limit of 224 tokens."""
        frames = len(passage.samples) // FEATURE_HOP
        first, last = (round(min(time * RATE / FEATURE_HOP, frames)) for time in (start, end))
        gap, least = passage.samples[first * FEATURE_HOP : last * FEATURE_HOP], UNHEARD_SECONDS * RATE
        if last - first == frames or len(gap) < least or len(only_speech(gap)) < least:
            return []
        log_mel = None if passage.log_mel is None else passage.log_mel[first:last]
        (words,) = self._recognise([replace(passage, samples=gap, log_mel=log_mel)])
        if last < frames and sum(word.confidence or 0 for word in words) < WORTH_HEARING * len(words):
            return []
        return [replace(word, start=word.start + start, end=word.end + start) for word in words]


def _stacked(encoded: list[Samples]) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.concatenate(encoded))


def _as_words(timed: list[dict[str, Any]]) -> list[Word]:
    """Alignment hands each pause to the punctuation before it or the word after it, so both are cut back."""
    merge_punctuations(timed, OPENERS, CLOSERS)
    words: list[Word] = []
    for item in timed:
        text, end = " ".join(item["word"].split()), float(item["end"])
        if words and item["word"].startswith(tuple(punctuation)):  # "200,000" and "well-known" come in pieces
            words[-1] = replace(words[-1], text=words[-1].text + text, end=end)
        elif text:
            start = max(float(item["start"]), end - LONGEST_WORD_SECONDS)
            words.append(Word(text, start, end, round(float(item["probability"]), 3), item["word"][0].isspace()))
    return words if any(char.isalnum() for word in words for char in word.text) else []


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
