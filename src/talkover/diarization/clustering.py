"""Group voice prints by person, and decide how many people there are."""

from itertools import combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import nnls

from talkover.audio import Samples
from talkover.diarization.prints import unit

Group: TypeAlias = NDArray[np.intp]  # rows of the prints

MOST_PRINTS = 3000  # the tree takes memory by the square of this
FIRST_GROUPS = 32
SAME_PERSON = 0.7  # cosine between the centres of two groups
SMALL_GROUP = 1.0  # a centre of n prints lies off the true one by about sqrt(n / (n + this))
LEAST_PRINTS, LEAST_SHARE = 4, 0.01
BLEND = 0.75  # a centre this near to a sum of two others is those two at once


def centre(prints: Samples) -> Samples:
    return unit(prints.mean(axis=0))


def group_prints(prints: Samples, fewest: int, most: int) -> list[Group]:
    """A group for each person, largest first. Prints that fit nobody are left out."""
    if len(prints) < 2:
        return [np.arange(1)] * len(prints)
    rows = np.arange(0, len(prints), -(-len(prints) // MOST_PRINTS))
    labels = fcluster(linkage(prints[rows], "ward"), max(min(FIRST_GROUPS, len(rows) // 3), fewest), "maxclust")
    groups = _merged(prints, [rows[labels == label] for label in np.unique(labels)], fewest)
    enough = max(LEAST_PRINTS, min(LEAST_SHARE * len(rows), 10))
    people: list[Group] = []
    doubtful: list[Group] = []
    for group in sorted(groups, key=len, reverse=True):
        sure = len(group) >= enough and not is_blend(centre(prints[group]), [centre(prints[one]) for one in people])
        (people if sure else doubtful).append(group)
    people = _merged(prints, people + doubtful[: max(fewest - len(people), 0)], most, whatever_it_takes=True)
    return sorted(_regrouped(prints, people), key=len, reverse=True)


def is_blend(print_: Samples, others: list[Samples]) -> bool:
    """Overlap that passed for one voice forms groups of its own, which lie between those of its speakers."""
    misses = (nnls(np.transpose(pair), print_)[1] for pair in combinations(others, 2))
    return min(misses, default=1.0) ** 2 < 1 - BLEND**2


def likeness(first: Samples, second: Samples) -> float:
    """The cosine between two sets of prints, as it would be if both were large."""
    sureness = np.prod([len(prints) / (len(prints) + SMALL_GROUP) for prints in (first, second)])
    return float(centre(first) @ centre(second) / np.sqrt(sureness))


def _merged(prints: Samples, groups: list[Group], fewest: int, whatever_it_takes: bool = False) -> list[Group]:
    while len(groups) > fewest:
        sets = [prints[group] for group in groups]
        best, a, b = max((likeness(sets[a], sets[b]), a, b) for a, b in combinations(range(len(groups)), 2))
        if best < SAME_PERSON and not whatever_it_takes:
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
