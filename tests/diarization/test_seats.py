"""Synthetic speech in simulated rooms, with the turns planted."""

import numpy as np
import pytest
import torch
from scipy.signal import oaconvolve

import talkover
from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.audio.recording import Recording
from talkover.audio.rooms import simulated_room
from talkover.audio.spans import Span, seconds_in
from talkover.audio.track import Track
from talkover.diarization import people
from talkover.diarization.prints import prints_of, windows_in
from talkover.diarization.seats import ripples_of, seat_of, shares_of, tells_apart, with_seats
from talkover.progress import silent
from talkover.separation.neural.spectra import FRAME_RATE

TURN = 5


@pytest.fixture(scope="module")
def speech(examples):
    return {name: read_audio(examples / f"{name}.opus") for name in ("host", "guest")}


def heard_from(seat, samples):
    response = simulated_room(np.random.default_rng(seat), 0.3)
    response[0] = np.linalg.norm(response[1:])
    wet = oaconvolve(samples, response)[: len(samples)] if seat else samples
    return wet / wet.std() / 20


def turns_of(speech, plan):
    """Each step of the plan is a voice and its seat, where 0 is a close microphone."""
    used = dict.fromkeys(speech, 0)
    turns = []
    for name, seat in plan:
        turns.append(heard_from(seat, speech[name][used[name] * TURN * RATE :][: TURN * RATE]))
        used[name] += 1
    return np.concatenate(turns)


def has_seats(samples):
    windows = [samples[slice(*span)] for span in windows_in([Span(0, len(samples))])]
    return tells_apart(ripples_of(windows), prints_of(windows))


@pytest.mark.parametrize(("seats", "telling"), [((1, 2), True), ((1, 1), False), ((0, 0), False)])
def test_ripples_count_only_with_several_seats(speech, seats, telling):
    samples = turns_of(speech, list(zip(speech, seats, strict=True)) * 3)
    assert has_seats(samples) == telling


def test_a_guest_who_says_a_word_from_no_seat_leaves_the_others_theirs(speech, monkeypatch):
    monkeypatch.setattr(people, "with_newcomers", lambda groups, *_: [*groups, np.arange(1)])
    samples = turns_of(speech, [("host", 0)])[: 2 * RATE], turns_of(speech, [("host", 1), ("guest", 2)] * 3)
    (microphone,) = people.find_people(Recording.open(np.concatenate(samples)), 1, 8, torch.device("cpu"), silent)
    assert [person.share is not None for person in microphone.people] == [True] * 3


def test_a_seat_taken_from_one_word_finds_the_rest_of_its_speech(speech):
    talk = turns_of(speech, [("host", 1), ("guest", 2)] * 3)
    track = Track.of(np.random.default_rng(0).normal(talk, 0.01).astype(np.float32))
    hosts = [Span.of_seconds(2 * n * TURN, (2 * n + 1) * TURN) for n in range(3)]
    known = [people.Person(np.eye(1), alone, []) for alone in (hosts, [Span.of_seconds(TURN + 0.5, TURN + 0.8)])]
    _, guest = people._seated(known, track, [Span(0, track.length)], silent)
    assert seconds_in(guest.alone) > 2 * TURN
    assert all((span.start + span.end) // 2 // (TURN * RATE) % 2 for span in guest.alone)


def test_a_ripple_that_comes_and_goes_with_one_voice_counts(speech):
    assert has_seats(turns_of(speech, [("host", 1), ("host", 1), ("guest", 0)] * 2))


def test_typing_that_comes_and_goes_is_no_seat(speech):
    samples, rng = turns_of(speech, [("host", 0), ("guest", 0)] * 3), np.random.default_rng(0)
    strokes = (rng.random(len(samples)) < 8 / RATE) * (np.arange(len(samples)) % (15 * RATE) < 9 * RATE)
    typing = oaconvolve(strokes, rng.standard_normal(500) * np.exp(-np.arange(500) / 90))[: len(samples)]
    samples = (samples + typing / typing.std() / 40).astype(np.float32)
    assert not has_seats(samples)


@pytest.mark.parametrize(
    ("seats", "speaking"), [((1, None), [1, 0]), ((None, 2), [0, 1]), ((1, 2), [1, 1]), ((3, None), None)]
)
def test_seats_overrule_a_wrong_network_unless_somebody_has_moved(speech, seats, speaking):
    learnt = [heard_from(seat, own[TURN * RATE :]) for seat, own in enumerate(speech.values(), 1)]
    known = np.stack([seat_of(Track.of(own), [Span(0, len(own))]) for own in learnt])
    heard = sum(heard_from(seat, own[: TURN * RATE]) for seat, own in zip(seats, speech.values(), strict=True) if seat)
    shares = shares_of(known, heard)
    assert len(shares) == pytest.approx(TURN * FRAME_RATE, abs=2)
    network = [0.9, 0.1] if speaking is None else [0.1 if flag else 0.9 for flag in speaking]
    chances = np.median(with_seats(np.tile(network, (len(shares), 1)), shares), axis=0)
    assert chances == pytest.approx(speaking or network, abs=0.1)


@pytest.mark.parametrize(
    ("plan", "people"),
    [
        ([("host", 1), ("guest", 2)] * 3, 2),
        ([("host", 1), ("guest", 1)] * 3, 2),
        ([("host", 1), ("host", 1), ("host", 2), ("host", 2)], 1),
        ([("host", 1), ("guest", 2), ("host", 1), ("guest", 2), ("host", 3), ("guest", 2), ("host", 3)], 2),
    ],
    ids=["a seat each", "one loudspeaker", "a lecturer who moves", "a host who moves"],
)
def test_people_are_counted_and_not_their_seats(speech, plan, people):
    assert len(talkover.separate(turns_of(speech, plan), adapt=False).speakers) == people
