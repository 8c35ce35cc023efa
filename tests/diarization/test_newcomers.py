import numpy as np
import pytest
import torch

from talkover.audio import RATE
from talkover.audio.level import at_standard_level
from talkover.audio.read import read_audio
from talkover.audio.recording import Recording
from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.diarization import cast
from talkover.diarization.newcomers import with_newcomers
from talkover.diarization.people import Person, find_people
from talkover.diarization.solos import Solos
from talkover.evaluation.mixture import Mixture, Turn
from talkover.pipeline import transcribe
from talkover.progress import silent
from talkover.voices.samples import read_clips

HOST, OTHER = np.eye(2, 160)


@pytest.fixture(scope="module")
def speech(examples):
    return Track.of(at_standard_level(read_audio(examples / "host.opus")[: 10 * RATE]))


def found(track, seconds, likeness, host_seconds=30, calm=True, most=8):
    """Whether a guest is found, who opens the recording and has this cosine to the host."""
    count = seconds - 1
    prints = np.repeat([likeness * HOST + (1 - likeness**2) ** 0.5 * OTHER, HOST], [count, host_seconds], axis=0)
    windows = [Span(n * RATE, (n + 2) * RATE) for n in range(len(prints))]
    solos = Solos(windows, (np.arange(len(prints)) >= count) | calm, prints, None, np.zeros(0))
    _, *guests = with_newcomers([np.arange(count, len(prints))], solos, track, most)
    assert [guest.tolist() for guest in guests] in ([], [list(range(count))])
    return bool(guests)


@pytest.mark.parametrize(
    ("seconds", "likeness", "host_seconds", "expected"),
    [(2, 0.2, 30, True), (2, 0.4, 30, False), (4, 0.4, 30, True), (4, 0.6, 30, False), (4, 0.4, 600, False)],
)
def test_less_speech_or_a_longer_recording_needs_a_voice_more_unlike(speech, seconds, likeness, host_seconds, expected):
    assert found(speech, seconds, likeness, host_seconds) == expected


@pytest.mark.parametrize(("seats", "guests"), [([1, 1], [[0, 1]]), ([1, 2], [])])
def test_two_rough_prints_from_one_seat_are_one_newcomer(speech, seats, guests):
    axes = np.eye(160)
    rough = 0.2 * HOST + 0.5 * OTHER + 0.71**0.5 * axes[[2, 3]]  # each too like the host to count alone
    prints, ripples = np.vstack([rough, [HOST] * 200]), axes[seats + [0] * 200]
    windows = [Span(2 * n * RATE, (2 * n + 2) * RATE) for n in range(len(prints))]
    solos = Solos(windows, np.ones(len(prints), bool), prints, ripples, np.zeros(0))
    assert [guest.tolist() for guest in with_newcomers([np.arange(2, len(prints))], solos, speech, 8)[1:]] == guests


def test_nobody_is_added_in_overlap_or_past_the_limit(speech):
    assert found(speech, 4, 0)
    assert not found(speech, 4, 0, calm=False)
    assert not found(speech, 4, 0, most=1)


def test_a_voice_that_comes_in_bursts_like_laughter_is_nobody_new(speech):
    bursts = speech.read() * (np.arange(speech.length) % (RATE // 2) < RATE // 8)
    assert not found(Track.of(bursts), 4, 0)


@pytest.mark.parametrize(("seconds", "stranger"), [(2, False), (4, True)])
def test_among_expected_voices_a_stranger_must_say_more(seconds, stranger):
    spans = [Span(0, seconds * RATE)]
    assert cast._is_stranger(Person(OTHER[None], spans, spans), [HOST], anyone_unheard=False) == stranger


@pytest.mark.parametrize(("count", "stranger"), [(3, False), (5, False), (8, True), (12, True)])
def test_a_sentence_that_is_fairly_like_an_expected_voice_is_theirs(count, stranger):
    spans = [Span(0, (count + 1) * RATE)]
    person = Person(np.tile(0.6 * HOST + 0.8 * OTHER, (count, 1)), spans, spans)
    assert cast._is_stranger(person, [HOST], anyone_unheard=False) == stranger


@pytest.mark.parametrize(("likeness", "surely", "stranger"), [(0.6, 1, False), (0.6, 4, True), (0.4, 1, True)])
def test_a_fairly_like_voice_that_is_never_plainly_alone_is_overlap(likeness, surely, stranger):
    prints = np.tile(likeness * HOST + (1 - likeness**2) ** 0.5 * OTHER, (12, 1))
    person = Person(prints, [Span(0, 13 * RATE)], [Span(0, surely * RATE)])
    assert cast._is_stranger(person, [HOST], anyone_unheard=False) == stranger


@pytest.fixture(scope="module")
def sentences(corpora):
    def short(reader):
        clips = read_clips(min((corpora / "librispeech" / "dev-clean" / reader).iterdir()))
        return [clip for clip in clips if 2.5 * RATE < len(clip.samples) < 4.5 * RATE]

    return {reader: short(reader) for reader in ("174", "1462", "2428", "2277")}


def in_turn(clips):
    turns = []
    for speaker, clip in clips:
        turns.append(Turn(speaker, clip, turns[-1].end if turns else 0))
    return Mixture(turns)


def test_a_man_and_a_woman_who_say_a_sentence_each_get_a_label_each(sentences):
    talk = in_turn((reader, sentences[reader][0]) for reader in ("2428", "1462"))
    heard = transcribe(talk.audio(), model="tiny", language="en", adapt=False).segments
    labels = [
        {one.speaker for one in heard if turn.start < (one.start + one.end) / 2 < turn.end} for turn in talk.turns
    ]
    assert labels == [{"Speaker 1"}, {"Speaker 2"}]


def test_one_person_who_says_short_sentences_stays_one(sentences):
    for reader, clips in sentences.items():
        recording = Recording.open(in_turn((reader, clip) for clip in clips[:5]).audio())
        (microphone,) = find_people(recording, 1, 8, torch.device("cpu"), silent)
        assert len(microphone.people) == 1, reader
