"""From Whisper's tokens and their alignment to words."""

from dataclasses import replace
from string import punctuation
from typing import Any

from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import merge_punctuations

from talkover.transcript import Word

LONGEST_WORD_SECONDS = 1.2
OPENERS, CLOSERS = "\"'“¿¡([{-", "\"'.。,，!！?？:：;”)]}、"


def closed_text(tokens: list[int], tokenizer: Tokenizer, step: int) -> list[int]:
    """The text up to the first timestamp past `step`, or else to the last one. What follows is only repetition."""
    stamps = [n for n, token in enumerate(tokens) if token >= tokenizer.timestamp_begin and n]
    end = next((n for n in stamps if tokens[n] > tokenizer.timestamp_begin + step), max(stamps, default=0))
    return [token for token in tokens[:end] if token < tokenizer.eot]


def as_words(timed: list[dict[str, Any]]) -> list[Word]:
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
