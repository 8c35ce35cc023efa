import numpy as np
import pytest
import torch

from talkover import read_transcript
from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.audio.recording import Recording
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization.frames import flags_of
from talkover.diarization.people import find_people
from talkover.diarization.prints import print_of_speech
from talkover.diarization.strays import without_strays
from talkover.progress import silent


def test_the_end_of_the_turn_before_is_cut_from_a_persons_speech(examples):
    host, guest = (read_audio(examples / f"{name}.opus") for name in ("host", "guest"))
    track = Track.of(np.concatenate([guest[RATE : RATE * 9 // 4], host[: RATE * 15 // 4]]))
    centres = np.stack([print_of_speech(samples[6 * RATE :]) for samples in (host, guest)])
    assert without_strays([Span(0, 5 * RATE)], track, centres, 0) == [Span(RATE * 5 // 4, 5 * RATE)]


def test_nobody_in_the_example_is_learnt_from_the_others_words(examples):
    recording, reference = Recording.open(examples / "interview.opus"), examples / "interview.reference.json"
    (microphone,) = find_people(recording, 1, 8, torch.device("cpu"), silent)
    people = sorted(microphone.people, key=lambda person: person.alone[0])
    for person, name in zip(people, ["host", "guest"], strict=True):
        turns = [Span.of_seconds(s.start, s.end) for s in read_transcript(reference).segments if s.speaker == name]
        own = flags_of([turn.widened(RATE // 4, recording.length) for turn in turns], recording.length)
        assert own[flags_of(person.alone, recording.length)].mean() == pytest.approx(1, abs=0.01)
