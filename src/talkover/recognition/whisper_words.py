"""From Whisper's tokens to timed words."""

from dataclasses import replace
from string import punctuation

from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import merge_punctuations

from talkover.audio import Samples
from talkover.recognition.whisper_encoding import stacked
from talkover.transcript import Word

LONGEST_WORD_SECONDS = 1.2
OPENERS, CLOSERS = "\"'“¿¡([{-", "\"'.。,，!！?？:：;”)]}、"


def confidence_of(words: list[Word]) -> float:
    return sum(word.confidence or 0 for word in words) / max(len(words), 1)


def later_by(seconds: float, words: list[Word]) -> list[Word]:
    return [replace(word, start=word.start + seconds, end=word.end + seconds) for word in words]


def aligned(model: WhisperModel, tokenizer: Tokenizer, tokens: list[int], encoded: Samples, frames: int) -> list[Word]:
    """Alignment hands each pause to the punctuation before it or the word after it, so both are cut back."""
    (timed,) = model.find_alignment(tokenizer, [tokens], stacked([encoded]), frames)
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
