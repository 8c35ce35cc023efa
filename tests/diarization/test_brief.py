import numpy as np
import pytest

from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.audio.spans import Span
from talkover.audio.speech import only_speech
from talkover.audio.track import Track
from talkover.diarization.activity import decide_turns
from talkover.diarization.brief import trust_in_network, with_prints
from talkover.diarization.prints import print_of_voice
from talkover.separation.neural.spectra import HOP
from talkover.voices.voice import Clip, Voice


def voice(samples, found=True):
    return Voice("", (Clip(samples),), found)


@pytest.mark.parametrize(
    ("seconds", "found", "trusted"), [((60, 60, 2), True, True), ((60, 2), True, False), ((5, 5), False, True)]
)
def test_the_network_is_doubted_only_where_it_knows_at_most_one_found_voice(seconds, found, trusted):
    assert (trust_in_network([voice(np.zeros(n * RATE, np.float32), found) for n in seconds]) == 1) == trusted


def test_prints_find_the_turns_that_a_lost_network_gives_to_both(examples):
    host, guest = (only_speech(read_audio(examples / f"{name}.opus")) for name in ("host", "guest"))
    mixture = np.pad(host[: 6 * RATE], (0, 4 * RATE)) + np.pad(guest[: 6 * RATE], (4 * RATE, 0))
    times = np.arange(len(mixture) // HOP) * HOP / RATE
    crowd = np.where((times > 4) & (times < 6), 0.9, 0.05).astype(np.float32)
    voices = [voice(samples[7 * RATE : 10 * RATE]) for samples in (host, guest)]
    prints = np.stack([print_of_voice(one) for one in voices])
    chances = with_prints(np.full((len(times), 2), 0.9, np.float32), crowd, Track.of(mixture), voices, prints)
    turns = decide_turns(chances, [Span(0, len(mixture))], len(mixture))
    assert np.array(turns.spans) / RATE == pytest.approx(np.array([[[0, 6]], [[4, 10]]]), abs=0.4)
