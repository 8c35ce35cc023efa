from collections import defaultdict

import pytest

from talkover.audio import RATE
from talkover.audio.spans import Span
from talkover.recognition.languages import Languages
from talkover.resume import resuming


def chances(**given):
    return defaultdict(lambda: 0.0001, given)


@pytest.fixture
def languages():
    """Of a recording that is mainly in English."""
    heard = Languages()
    heard.vote(chances(en=0.99), 30 * RATE)
    return heard


@pytest.mark.parametrize(
    ("detected", "seconds", "chosen"),
    [
        (chances(de=0.98, en=0.008), 2.4, "de"),
        (chances(es=0.82, en=0.012), 25, "es"),
        (chances(zh=0.61, en=0.034), 10, "en"),  # an accent
        (chances(cy=0.82, en=0.17), 4, "en"),
        (chances(ja=0.9, en=0.001), 0.5, "en"),
    ],
)
def test_another_language_needs_plain_evidence(languages, detected, seconds, chosen):
    assert languages.choose("guest", detected, round(seconds * RATE)) == chosen


def test_a_doubtful_passage_is_in_the_language_of_its_own_voice(languages):
    doubtful = chances(nl=0.4, de=0.3, en=0.25)
    assert languages.choose("guest", chances(de=0.99), 30 * RATE) == "de"
    with resuming("one recording"):
        languages.keep()
        resumed = Languages()
    for run in (languages, resumed):
        assert [run.choose(voice, doubtful, RATE) for voice in ("guest", "host")] == ["de", "en"]
        assert run.main == "en"


def test_a_passage_is_cut_in_the_pauses_round_a_foreign_phrase(languages):
    phrases = {
        Span.of_seconds(0, 3): chances(en=0.9),
        Span.of_seconds(4, 7): chances(de=0.95),
        Span.of_seconds(7.5, 9): chances(nl=0.5, de=0.3, en=0.1),
        Span.of_seconds(11, 14): chances(la=0.5, en=0.4),
    }
    assert languages.changes("guest", "en", phrases) == [3.5 * RATE, 10 * RATE]
    assert languages.choose("guest", chances(de=0.86, en=0.1), 5 * RATE) == "de"


def test_doubtful_and_brief_phrases_cut_nothing(languages):
    phrases = {
        Span.of_seconds(0, 3): chances(en=0.9),
        Span.of_seconds(4, 8): chances(cy=0.82, en=0.17),
        Span.of_seconds(9, 10): chances(de=0.99),
    }
    assert languages.changes("guest", "en", phrases) == []
