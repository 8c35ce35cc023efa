from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkover.recognition.hmm import search
from talkover.recognition.hmm.search import NOBODY, Graph, best_path, follow

STATES = 3


def random_chain(rng, nodes):
    """A graph, and the same as dense weights."""
    steps = np.where(
        np.eye(nodes, dtype=bool) | (rng.random((nodes, nodes)) < 0.5), -3 * rng.random((nodes, nodes)), -np.inf
    )
    initial = {node: -rng.random() for node in range(nodes) if not node or rng.random() < 0.5}
    final = [node for node in range(nodes) if not node or rng.random() < 0.5]
    arcs = [(a, b, weight) for (a, b), weight in np.ndenumerate(steps) if weight > -np.inf]

    def weight_of(path):
        inner = sum(steps[a, b] for a, b in pairwise(path))
        return initial.get(path[0], -np.inf) + inner if path[-1] in final else -np.inf

    return Graph.of(rng.integers(STATES, size=nodes), arcs, initial, final), weight_of


def line(nodes):
    arcs = [(a, b, -0.7) for a in range(nodes) for b in (a, a + 1) if b < nodes]
    return Graph.of(range(nodes), arcs, {0: 0.0}, [nodes - 1])


def planted(path, states):
    return np.where(np.arange(states) == np.array(path)[:, None], 0, -10.0)[..., None]


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 3), st.integers(1, 4))
def test_equals_brute_force_over_every_pair_of_paths(seed, first_nodes, second_nodes, frames):
    rng = np.random.default_rng(seed)
    (first, first_weight), (second, second_weight) = random_chain(rng, first_nodes), random_chain(rng, second_nodes)
    scores = rng.normal(size=(frames, STATES, STATES)) * 3
    ones, others = (
        {path: weight(path) for path in product(range(nodes), repeat=frames)}
        for weight, nodes in ((first_weight, first_nodes), (second_weight, second_nodes))
    )
    totals = {
        (a, b): ones[a] + others[b] + scores[range(frames), first.states[list(a)], second.states[list(b)]].sum()
        for a, b in product(ones, others)
    }
    found = best_path(scores, first, second)
    assert found.finished
    assert found.log_likelihood == pytest.approx(max(totals.values()), abs=1e-3)
    assert totals[tuple(map(tuple, found.nodes.T))] == pytest.approx(max(totals.values()), abs=1e-3)


def test_a_narrow_beam_loses_a_path_that_starts_badly():
    fork = Graph.of([0, 1], [(0, 0, 0.0), (1, 1, 0.0)], {0: 0.0, 1: 0.0}, [0, 1])
    scores = np.array([[0, -20], [-30, 0]])[..., None]
    assert best_path(scores, fork.within(25), NOBODY).nodes[:, 0].tolist() == [1, 1]
    assert best_path(scores, fork.within(15), NOBODY).nodes[:, 0].tolist() == [0, 0]


def test_too_few_frames_give_the_best_unfinished_path():
    found = best_path(planted([0, 1], 4), line(4), NOBODY)
    assert not found.finished
    assert found.nodes[:, 0].tolist() == [0, 1]


def test_the_best_hypotheses_survive_the_limit_on_their_number(monkeypatch):
    monkeypatch.setattr(search, "MOST_PAIRS", 4)
    rails = Graph.of(range(30), [(n, n, 0.0) for n in range(30)], dict.fromkeys(range(30), 0.0), range(30))
    scores = np.zeros((2, 30, 1))
    scores[0, :, 0], scores[1, 1], scores[1, 20] = -5 * np.arange(30), 10, 1000
    assert best_path(scores, rails, NOBODY).nodes[:, 0].tolist() == [1, 1]


def test_a_long_path_is_followed_across_windows():
    path = np.repeat(np.arange(300), np.random.default_rng(0).integers(1, 15, 300))
    scores = planted(path, 300)
    assert len(path) > 3 * search.WINDOW
    assert follow(len(path), lambda frames: [scores[frames]], line(300), NOBODY)[:, 0].tolist() == path.tolist()


def test_the_likeliest_table_wins():
    rivals = [planted([0, 0, 0, 1], 2) - 1, planted([0, 1, 1, 1], 2), planted([0, 0, 1, 1], 2) - 2]
    assert follow(4, lambda _: rivals, line(2), NOBODY)[:, 0].tolist() == [0, 1, 1, 1]
