"""Hear one part of a window. The decoder is shown that part amid silence, so it cannot skip it."""

from functools import lru_cache

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from talkover.audio import Samples
from talkover.recognition.whisper_encoding import STEP_RATE, encode, stacked
from talkover.recognition.whisper_words import aligned, confidence_of, later_by
from talkover.transcript import Word

SILENCE_STRIDE = 8
BEAM, BRIEF_SECONDS = 5, 4  # in less time, a wide beam favours saying the words twice
TOKENS_A_SECOND = 12  # more than anyone says
OVER_SILENCE = 0.2  # of confidence; Whisper is nearly as sure of its "Thank you." when it hears nothing


def hear_part(model: WhisperModel, tokenizer: Tokenizer, encoded: Samples, start: float, end: float) -> list[Word]:
    """The words between two times of an `encoded` window, timed within it."""
    first, last, silence = round(start * STEP_RATE), round(end * STEP_RATE), encoded_silence(model)
    outside = [n for n in range(silence.shape[1]) if not first <= n * SILENCE_STRIDE < last]
    shown = np.concatenate([encoded[:, first:last], silence[:, outside]], axis=1)  # each step knows its own time
    most = min(round(TOKENS_A_SECOND * (end - start + 1)), model.max_length // 2)
    (result,) = model.model.generate(
        stacked([shown]),
        [[*tokenizer.sot_sequence, tokenizer.timestamp_begin + first]],
        beam_size=BEAM if end - start > BRIEF_SECONDS else 1,
        max_length=2 * most,  # CTranslate2 keeps half for the prompt
        max_initial_timestamp_index=encoded.shape[1],
        suppress_tokens=list(get_suppressed_tokens(tokenizer, [-1])),
    )
    if not (tokens := before_loop(_text_until(result.sequences_ids[0], tokenizer, last - STEP_RATE, most))):
        return []
    words = aligned(model, tokenizer, tokens, shown, 2 * (last - first))
    lead = confidence_of(words) - OVER_SILENCE
    if lead < 0 or lead < confidence_of(aligned(model, tokenizer, tokens, silence, 2 * silence.shape[1])):
        return []
    return later_by(start, words)


@lru_cache(maxsize=1)
def encoded_silence(model: WhisperModel) -> Samples:
    return encode(model, np.zeros((0, len(model.feature_extractor.mel_filters)), np.float32))[:, ::SILENCE_STRIDE]


def _text_until(tokens: list[int], tokenizer: Tokenizer, step: int, most: int) -> list[int]:
    """Up to the first timestamp past `step`, after which the decoder only repeats itself."""
    stamps = [n for n, token in enumerate(tokens) if token >= tokenizer.timestamp_begin]
    finished = len(tokens) if len(tokens) < most else max(stamps, default=0)  # some fine-tuned models give no stamps
    end = next((n for n in stamps if n and tokens[n] > tokenizer.timestamp_begin + step), finished)
    return [token for token in tokens[:end] if token < tokenizer.eot]


def before_loop(tokens: list[int]) -> list[int]:
    """Up to the first saying of whatever is said three times running."""
    for end in range(1, len(tokens)):
        if any(tokens[end - n : end] * 2 == tokens[end : end + 2 * n] for n in range(1, end + 1)):
            return tokens[:end]
    return tokens
