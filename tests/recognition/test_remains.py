import numpy as np
import pytest

from talkover.audio import RATE
from talkover.audio.track import Track
from talkover.recognition.remains import without_remains
from talkover.transcript import Word

REMAINS = {"usual": 1, "last": 0.2, "other": 1, "confidence": 0.4, "seconds": 3}


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        pytest.param({}, False, id="long, unsure and faint under another voice"),
        pytest.param({"confidence": 0.8}, True, id="a clear aside"),
        pytest.param({"confidence": None}, True, id="a recogniser without confidences"),
        pytest.param({"seconds": 1}, True, id="an interjection"),
        pytest.param({"usual": 0.2}, True, id="a quiet speaker"),
        pytest.param({"other": 0}, True, id="a murmur that nobody overlaps"),
    ],
)
def test_only_a_sentence_made_of_another_voices_remains_is_dropped(change, kept):
    case = REMAINS | change
    own, other = np.random.default_rng(0).normal(0, 0.1, (2, 9 * RATE)).astype(np.float32)
    own *= np.repeat([case["usual"], case["usual"], case["last"]], 3 * RATE)
    times = np.linspace(6, 6 + case["seconds"], 4).tolist()
    last = [Word(text, *times[n : n + 2], case["confidence"]) for n, text in enumerate(["Swoops", "of", "lunch."])]
    earlier, others = [Word("One.", 1, 2, 0.9), Word("Two.", 4, 5, 0.9)], [Word("Wind.", 7, 8, 0.9)]
    found = without_remains([earlier + last, others], [Track.of(own), Track.of(other * case["other"])])
    assert found == [earlier + last * kept, others]
