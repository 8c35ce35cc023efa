"""Part two like voices that passed for one. Their prints still form two heaps, which take turns and overlap."""

from itertools import pairwise

import numpy as np

from talkover.audio import RATE
from talkover.audio.spans import Span
from talkover.diarization.clustering import (
    ANSWER_SECONDS,
    ANSWERS,
    REGROUPINGS,
    Flags,
    Group,
    Times,
    calmest,
    likeness,
    regrouped,
)
from talkover.diarization.frames import frames_of
from talkover.diarization.prints import WINDOW, unit
from talkover.diarization.solos import Solos

MOST_PRINTS, LEAST_PRINTS, LEAST_CHANGES = 1000, 6, 3
NEIGHBOUR_SECONDS = 2.6
SURELY_ONE = 0.88  # likeness
OVERLAP = 0.6  # of the chance of a second voice
# Evidence is the distance between the heaps, in spreads of one heap, plus these. One lively speaker reaches 5.5.
BY_OVERLAP, BY_ANSWER, MOST_ANSWERS = 5, 0.15, 10
NEEDED = 6.0


def parted(people: list[Group], solos: Solos, most: int) -> list[Group]:
    """`people`, with each who is plainly two replaced by those two, while there are fewer than `most`."""
    while 0 < len(people) < most:
        halves = [_halves(solos, calmest(group, solos.calm)) for group in people]
        rests = [people[:n] + people[n + 1 :] for n in range(len(people))]
        evidence = [_evidence(solos, *two, rest) for two, rest in zip(halves, rests, strict=True)]
        if max(evidence) < NEEDED:
            break
        best = int(np.argmax(evidence))
        people = [*rests[best], *halves[best]]
        for _ in range(REGROUPINGS):
            people = regrouped(solos.prints, people)
    return sorted(people, key=len, reverse=True)


def _halves(solos: Solos, group: Group) -> tuple[Group, Group]:
    """Split along what lasts from one print to the next, as a voice does and a word does not."""
    rows = group[:MOST_PRINTS]
    prints, apart = solos.prints[rows], _apart(solos.seconds[rows])
    offsets = prints - prints.mean(axis=0)
    lasting = offsets.T @ ((apart > 0) & (apart < NEIGHBOUR_SECONDS)) @ offsets
    first = offsets @ np.linalg.eigh(lasting)[1][:, -1] > 0
    for _ in range(REGROUPINGS):
        first = prints @ (unit(first @ prints) - unit(~first @ prints)) > 0
    return rows[first], rows[~first]


def _evidence(solos: Solos, first: Group, second: Group, others: list[Group]) -> float:
    if min(len(first), len(second)) < LEAST_PRINTS or likeness(solos.prints[first], solos.prints[second]) > SURELY_ONE:
        return 0
    rows = np.sort(np.concatenate([first, second, *others]))
    sides = np.isin(rows, first).astype(int) - np.isin(rows, second)
    changes, stays = sides[:-1] * sides[1:] < 0, sides[:-1] * sides[1:] > 0
    if changes.sum() < LEAST_CHANGES or not stays.any():
        return 0
    gaps = np.diff(solos.seconds[rows])
    answers = np.count_nonzero(changes & (gaps > ANSWER_SECONDS[0]) & (gaps < ANSWER_SECONDS[1]))
    evidence = _distance(solos, first, second) + BY_ANSWER * min(answers, MOST_ANSWERS)
    if others:  # overlap at a change may then be another's turn, between two manners of one person
        return evidence if answers >= ANSWERS[-1] else 0
    overlapped = _overlapped(solos, rows)
    return evidence + BY_OVERLAP * float(overlapped[changes].mean() - overlapped[stays].mean())  # music raises both


def _distance(solos: Solos, first: Group, second: Group) -> float:
    """Each print is placed by heaps that leave out its own sound, or any scatter would seem to be two."""
    rows = np.concatenate([first, second])
    prints, in_first = solos.prints[rows], np.isin(rows, first)
    unshared = _apart(solos.seconds[rows]) > 0.95 * WINDOW / RATE
    places = (prints * (unit((unshared & in_first) @ prints) - unit((unshared & ~in_first) @ prints))).sum(axis=1)
    here, there = places[in_first].mean(), places[~in_first].mean()
    return float((here - there) / ((places - np.where(in_first, here, there)).std() + 1e-6))


def _overlapped(solos: Solos, rows: Group) -> Flags:
    """Whether two voices are heard between each print and the next."""
    moments = (solos.seconds[rows] * RATE).astype(int).tolist()
    return np.array([solos.crowd[frames_of(Span(*pair))].max(initial=0) > OVERLAP for pair in pairwise(moments)])


def _apart(seconds: Times) -> Times:
    return np.abs(seconds[:, None] - seconds)
