"""Group voice prints by person, and decide how many people there are."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import nnls

from talkover.audio import Samples
from talkover.diarization.prints import unit

Group: TypeAlias = NDArray[np.intp]  # rows of the prints
Times: TypeAlias = NDArray[np.float64]

MOST_PRINTS = 3000  # the tree takes memory by the square of this
FIRST_GROUPS = 32
SAME_PERSON = 0.72  # cosine between the centres of two groups
UNANSWERED, ANSWERS = 0.39, (0, 1, 4)  # the same, for groups that never speak one right after the other
ANSWER_SECONDS = (1.5, 7)  # between two prints; nearer ones are of the same sentence
SMALL_GROUP = 1.0  # a centre of n prints lies off the true one by about sqrt(n / (n + this))
LEAST_PRINTS, LEAST_SHARE = 4, 0.01
BLEND = 0.75  # a centre this near to a sum of two others is those two at once


def centre(prints: Samples) -> Samples:
    return unit(prints.mean(axis=0))


def group_prints(prints: Samples, seconds: Times, fewest: int, most: int) -> list[Group]:
    """A group for each person, largest first. `seconds` says when each print was taken. Misfits are left out."""
    if len(prints) < 2:
        return [np.arange(1)] * len(prints)
    rows = np.arange(0, len(prints), -(-len(prints) // MOST_PRINTS))
    labels = fcluster(linkage(prints[rows], "ward"), max(min(FIRST_GROUPS, len(rows) // 3), fewest), "maxclust")
    groups = _merged(prints, [rows[labels == label] for label in np.unique(labels)], fewest, lambda *_: SAME_PERSON)
    enough = max(LEAST_PRINTS, min(LEAST_SHARE * len(rows), 10))
    people: list[Group] = []
    doubtful: list[Group] = []
    for group in sorted(groups, key=len, reverse=True):
        sure = len(group) >= enough and not is_blend(centre(prints[group]), [centre(prints[one]) for one in people])
        (people if sure else doubtful).append(group)
    people = _regrouped(prints, people + doubtful[: max(fewest - len(people), 0)])
    people = _merged(prints, people, fewest, partial(_likeness_needed, seconds), most)
    return sorted(_regrouped(prints, people), key=len, reverse=True)


def is_blend(print_: Samples, others: list[Samples]) -> bool:
    """Overlap that passed for one voice forms groups of its own, which lie between those of its speakers."""
    misses = (nnls(np.transpose(pair), print_)[1] for pair in combinations(others, 2))
    return min(misses, default=1.0) ** 2 < 1 - BLEND**2


def likeness(first: Samples, second: Samples) -> float:
    """The cosine between two sets of prints, as it would be if both were large."""
    sureness = np.prod([len(prints) / (len(prints) + SMALL_GROUP) for prints in (first, second)])
    return float(centre(first) @ centre(second) / np.sqrt(sureness))


def _likeness_needed(seconds: Times, groups: list[Group], a: int, b: int) -> float:
    """One person can sound like two. But two people answer each other, and one person's two manners do not."""
    rows = np.concatenate(groups)
    order = np.argsort(seconds[rows])
    times, owners = seconds[rows][order], np.repeat(np.arange(len(groups)), list(map(len, groups)))[order]
    if np.count_nonzero(np.diff(owners[np.isin(owners, (a, b))])) < 2:  # one came after the other had left
        return SAME_PERSON
    changes = np.isin(owners[:-1], (a, b)) & (owners[:-1] + owners[1:] == a + b)
    answers = changes & (np.diff(times) > ANSWER_SECONDS[0]) & (np.diff(times) < ANSWER_SECONDS[1])
    return float(np.interp(answers.sum(), ANSWERS, (UNANSWERED, 0.55, SAME_PERSON)))


def _merged(
    prints: Samples,
    groups: list[Group],
    fewest: int,
    needed: Callable[[list[Group], int, int], float],
    most: float = np.inf,
) -> list[Group]:
    """Join groups, best first, while they are as alike as `needed` or there are more than `most`."""
    while len(groups) > fewest:
        sets = [prints[group] for group in groups]
        pairs = combinations(range(len(groups)), 2)
        spare, a, b = max((likeness(sets[a], sets[b]) - needed(groups, a, b), a, b) for a, b in pairs)
        if spare < 0 and len(groups) <= most:
            break
        groups = [np.union1d(groups[a], groups[b]), *(group for n, group in enumerate(groups) if n not in (a, b))]
    return groups


def _regrouped(prints: Samples, groups: list[Group]) -> list[Group]:
    """Give every print to the nearest centre, unless it is unlike that person's other prints or near another's."""
    cosines = prints @ np.stack([centre(prints[group]) for group in groups]).T
    runner_up = np.sort(cosines, axis=1)[:, -2] if len(groups) > 1 else -1
    result = []
    for n, group in enumerate(groups):
        fitting = (cosines[:, n] > 0.75 * np.median(cosines[group, n])) & (cosines[:, n] > runner_up + 0.08)
        result.append(np.flatnonzero(fitting) if fitting.any() else group)
    return result
