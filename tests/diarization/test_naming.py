import numpy as np
import pytest

from talkover.diarization import cast
from talkover.diarization.people import Person
from talkover.voices.voice import Voice


@pytest.mark.parametrize(("likeness", "others", "named"), [(0.67, 1, True), (0.67, 20, False), (0.8, 120, True)])
def test_a_large_store_needs_a_closer_likeness(monkeypatch, likeness, others, named):
    axes = np.eye(160)
    person, ann = Person(axes[:1], [], []), Voice("Ann", ())
    prints = {Voice(str(n), ()): axes[n + 2] for n in range(others)}
    prints[ann] = likeness * axes[0] + (1 - likeness**2) ** 0.5 * axes[1]
    monkeypatch.setattr(cast, "print_anywhere", prints.get)
    assert cast._recognised([person], iter(prints)) == ({person: ann} if named else {})
