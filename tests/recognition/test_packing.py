from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkover import Word
from talkover.audio import RATE
from talkover.audio.spans import Span, merged
from talkover.audio.track import Track
from talkover.recognition.leaks import without_leaks
from talkover.recognition.packing import pack

SECONDS = 100
CLOCK = Track.of(np.arange((SECONDS + 1) * RATE, dtype=np.float32) / RATE)  # each sample holds its own time


@given(st.lists(st.integers(0, SECONDS * 7), min_size=2, max_size=12, unique=True))
def test_windows_hold_all_the_speech_and_give_its_times_back(edges):
    edges = sorted(edges)
    spans = [Span.of_seconds(start / 7, end / 7) for start, end in zip(edges[::2], edges[1::2], strict=False)]
    windows = pack(spans, CLOCK, 30 * RATE)
    packed = [span for window in windows for span in window.spans]
    assert all(a.end <= b.start for a, b in pairwise(packed))
    assert merged(packed + spans) == merged(packed)
    for window in windows:
        samples = window.samples(CLOCK)
        assert len(samples) <= 30 * RATE
        for offset, span in zip(window.offsets, window.spans, strict=True):
            start, end = offset + span.length // 3, offset + span.length // 2
            word = window.placed(Word("a", start / RATE, end / RATE))
            assert (word.start, word.end) == pytest.approx((samples[start], samples[end]), abs=1e-3)


def test_a_long_span_is_cut_in_its_pause():
    noise = np.random.default_rng(0).normal(0, 0.1, 50 * RATE).astype(np.float32)
    noise[24 * RATE : 25 * RATE] = 0
    first, _ = pack([Span(0, len(noise))], Track.of(noise), 30 * RATE)
    assert 24 <= first.spans[0].end / RATE <= 25


def test_a_leaked_word_is_kept_once_and_a_word_that_both_say_twice():
    one, other = np.random.default_rng(0).normal(0, 0.1, (2, RATE)).astype(np.float32)
    words = [[Word("yes", 0.1, 0.5)], [Word("Yes.", 0.15, 0.55)]]
    assert without_leaks(words, [Track.of(0.6 * one), Track.of(one)]) == [[], words[1]]
    assert without_leaks(words, [Track.of(other), Track.of(one)]) == words
