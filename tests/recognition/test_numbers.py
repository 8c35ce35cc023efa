import numpy as np
import pytest

from talkover.audio import RATE
from talkover.audio.level import at_standard_level
from talkover.audio.speech import HOP
from talkover.audio.track import Track
from talkover.recognition import numbers
from talkover.transcript import Word, sentences
from talkover.voices.samples import read_clips


@pytest.fixture
def timed(monkeypatch):
    """The start and end of each word. The detector is planted: any sound is speech."""
    monkeypatch.setattr(numbers, "speech_chances", lambda samples: samples[::HOP] != 0)

    def run(speech, *words):
        times = np.arange(12 * RATE) / RATE
        track = Track.of(np.any([(start < times) & (times < end) for start, end in speech], axis=0).astype(np.float32))
        whole = numbers.with_whole_numbers([Word(*one) for one in words], track)
        return [time for word in whole for time in (word.start, word.end)]

    return run


def test_a_number_that_is_said_twice_is_parted_at_the_longest_pause(timed):
    speech = [(0, 0.9), (1.6, 2.7), (3.4, 3.9), (4.8, 6), (6.6, 7.3), (9.6, 10.6)]
    times = timed(speech, ("Oregon.", 0, 0.7), ("63453.", 2.3, 3.5), ("63453.", 5.6, 6.8), ("The", 9.5, 9.8))
    assert times == pytest.approx([0, 0.7, 1.6, 3.9, 4.8, 7.3, 9.5, 9.8], abs=0.04)


def test_a_number_within_a_phrase_keeps_its_times(timed):
    assert timed([(0, 3)], ("In", 0, 0.2), ("1984", 0.2, 1.3), ("we", 1.3, 1.5)) == [0, 0.2, 0.2, 1.3, 1.3, 1.5]


def test_speech_beyond_a_long_pause_is_not_part_of_a_number(timed):
    assert timed([(2, 3), (5, 6), (8, 9)], ("98621.", 5, 5.9)) == pytest.approx([5, 6], abs=0.04)


@pytest.mark.parametrize("seed", range(20))
def test_times_stay_in_order(timed, seed):
    rng = np.random.default_rng(seed)
    edges = np.sort(rng.uniform(0, 12, 12)).reshape(6, 2)
    words = [(rng.choice(["and", "12", "98621"]), *edge) for edge in edges]
    times = timed(np.sort(rng.uniform(0, 12, 16)).reshape(8, 2), *words)
    assert times == sorted(times)


def test_real_digits_are_timed_from_the_first_to_the_last(corpora):
    paths = (min((corpora / "digits" / "jackson").glob(f"{digit}_*")) for digit in "63459")
    digits = [np.pad(clip.samples, RATE // 4) for path in paths for clip in read_clips(path)]
    samples = at_standard_level(np.pad(np.concatenate(digits), RATE))
    end = len(samples) / RATE - 1.25
    (number,) = numbers.with_whole_numbers([Word("63459.", end - 1.6, end - 0.4)], Track.of(samples))
    assert (number.start, number.end) == pytest.approx((1.25, end), abs=0.3)


@pytest.mark.parametrize(("text", "count"), [("From 9 a.m. to 5 p.m.", 1), ("At 9 a.m. We left.", 2)])
def test_the_stop_after_initials_ends_a_sentence_only_before_a_capital(text, count):
    words = [Word(word, n / 4, (n + 1) / 4) for n, word in enumerate(text.split())]
    assert len(list(sentences(words))) == count
