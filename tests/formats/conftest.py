import pytest

from talkover.transcript import Segment, Transcript, Word


def _said(speaker, start, text, pace=0.4, doubtful=()):
    words = [
        Word(word, round(start + n * pace, 3), round(start + (n + 1) * pace, 3), 0.2 if word in doubtful else 0.9)
        for n, word in enumerate(text.split())
    ]
    return Segment.of(speaker, words)


@pytest.fixture(scope="session")
def said():
    """A segment whose words come at an even pace."""
    return _said


@pytest.fixture(scope="session")
def talk():
    """Zoë talks over Ann from 2 s to 3.6 s."""
    long = (
        "When the rain had stopped, we carried every one of the hives up the stairs, and nobody in the library saw us."
    )
    segments = (
        _said("Ann", 0.5, "The bees live on the roof of a library.", doubtful=["roof"]),
        _said("Zoë Ng", 2.0, "Surely the café complained?"),
        _said("Ann", 5.0, long),
        _said("Zoë Ng", 15.0, "Good."),
    )
    return Transcript("my talk", segments, "en", 17.0)


@pytest.fixture(scope="session")
def hostile():
    segments = (
        _said('=1+1 <b>"x"</b>', 0, "<i>one</i> --> &amp; {\\an8}two\\Nthree"),
        _said("../a\\b, --> c", 1, '=SUM(A1) "four" </script><script>window.hacked=1</script>'),
    )
    return Transcript("<img src=x onerror=window.hacked=1>", segments, '"en', 4.0)
