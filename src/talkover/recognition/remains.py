"""A recogniser makes a sentence even of the faint remains of another voice. Those words were never said."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.recognition.leaks import FAINT
from talkover.transcript import Word, sentences

LEAST_SECONDS = 1.5  # a true interjection is faint and unsure too
UNSURE = 0.6  # mean confidence
UNLIKE_ITSELF = 10 ** (-6 / 10)  # of the voice's usual power, so that a quiet speaker keeps their words


def without_remains(words: Sequence[list[Word]], tracks: Sequence[Track]) -> list[list[Word]]:
    """`words` holds what was heard in each of `tracks`."""
    return [_own_words(own, track, tracks) for own, track in zip(words, tracks, strict=True)]


def _own_words(words: list[Word], track: Track, tracks: Sequence[Track]) -> list[Word]:
    said = list(sentences(words))

    def is_remains(sentence: list[Word]) -> bool:
        if sentence[-1].end - sentence[0].start < LEAST_SECONDS or not _is_unsure(sentence):
            return False
        power = _power(track, sentence)
        if power >= FAINT * max(_power(one, sentence) for one in tracks):
            return False
        return bool(power < UNLIKE_ITSELF * np.median([_power(track, one) for one in said]))

    return list(chain.from_iterable(sentence for sentence in said if not is_remains(sentence)))


def _is_unsure(sentence: list[Word]) -> bool:
    return bool(np.mean([1 if word.confidence is None else word.confidence for word in sentence]) < UNSURE)


def _power(track: Track, sentence: list[Word]) -> float:
    samples = track.read(Span.of_seconds(sentence[0].start, sentence[-1].end))
    return float(samples @ samples) / max(len(samples), 1)
