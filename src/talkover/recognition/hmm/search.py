"""The Viterbi beam search through two Markov chains at once. It sees only log-likelihoods.

One voice alone is the case where the second chain has a single node. The hypotheses of a frame are a dense block: the
live nodes of the first chain by those of the second. Each chain moves in turn, so a frame costs the sum of their
arcs and not the product, and the inner loops run over whole rows.
"""

from collections.abc import Callable, Iterable, Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np
from numba import njit

NEVER = np.float32(-1e30)  # finite, as fast arithmetic assumes
MOST_PAIRS = 1 << 16  # live in one frame
WINDOW, LOOK_AHEAD = 600, 200  # frames

# For some frames, one table or several rival ones, each shaped (frames, first chain's states, second chain's states).
type Scores = Callable[[slice], Iterable[np.ndarray]]


class Graph(NamedTuple):
    """A Markov chain whose nodes all emit and all have an arc out. Weights are logarithms."""

    states: np.ndarray  # which score each node takes
    offsets: np.ndarray  # node n's arcs are offsets[n]:offsets[n + 1]
    targets: np.ndarray
    weights: np.ndarray
    initial: np.ndarray  # NEVER where a path cannot begin
    final: np.ndarray
    beam: float = 1e9  # a node stays live while its best hypothesis is within this of the best of all

    @classmethod
    def of(
        cls,
        states: Sequence[int],
        arcs: Sequence[tuple[int, int, float]],
        initial: dict[int, float],
        final: Iterable[int],
    ) -> Graph:
        table = np.array(arcs, np.float64).reshape(-1, 3)
        sources, targets, weights = table[np.argsort(table[:, 0], kind="stable")].T
        begins, ends = np.full(len(states), NEVER), np.zeros(len(states), np.bool_)
        begins[list(initial)], ends[list(final)] = list(initial.values()), True
        offsets = np.searchsorted(sources, np.arange(len(states) + 1))
        targets, weights = targets.astype(np.int64), weights.astype(np.float32)
        return cls(np.array(states, np.uint32), offsets, targets, weights, begins, ends)

    def within(self, beam: float) -> Graph:
        return self._replace(beam=float(beam))

    def after(self, node: int) -> Graph:
        """The same chain, begun one step on from `node`."""
        arcs, initial = slice(*self.offsets[node : node + 2]), np.full_like(self.initial, NEVER)
        np.maximum.at(initial, self.targets[arcs], self.weights[arcs])
        return self._replace(initial=initial)


NOBODY = Graph.of([0], [(0, 0, 0.0)], {0: 0.0}, [0])


class Path(NamedTuple):
    nodes: np.ndarray  # (frames, 2)
    log_likelihood: float
    finished: bool  # false if the beam lost every path to a final node, and this is the best other


def best_path(scores: np.ndarray, first: Graph, second: Graph, must_finish: bool = True) -> Path:
    columns = min(len(second.states), max(isqrt(MOST_PAIRS), MOST_PAIRS // len(first.states)))
    table = np.ascontiguousarray(scores, np.float32)
    return Path(*_search(table, first, second, MOST_PAIRS // columns, columns, must_finish))


def follow(frames: int, scores: Scores, first: Graph, second: Graph) -> np.ndarray:
    """The best nodes for any number of frames, in bounded memory. In each window the likeliest table wins."""
    settled, start = [np.empty((0, 2), np.int64)], 0
    while start < frames:
        end = min(start + WINDOW + LOOK_AHEAD, frames)
        paths = (best_path(table, first, second, end == frames) for table in scores(slice(start, end)))
        nodes = max(paths, key=lambda path: (path.finished, path.log_likelihood)).nodes
        settled.append(nodes := nodes if end == frames else nodes[:WINDOW])
        first, second, start = first.after(nodes[-1, 0]), second.after(nodes[-1, 1]), start + len(nodes)
    return np.concatenate(settled)


@njit(cache=True, nogil=True, fastmath=True)
def _search(
    scores: np.ndarray, first: Graph, second: Graph, most_rows: int, most_columns: int, must_finish: bool
) -> tuple[np.ndarray, float, bool]:
    rows, columns = np.flatnonzero(first.initial > NEVER), np.flatnonzero(second.initial > NEVER)
    turned = np.empty((len(columns), len(rows)), np.float32)
    for column in range(len(columns)):
        for row in range(len(rows)):
            turned[column, row] = first.initial[rows[row]] + second.initial[columns[column]]
    slots = np.full(max(len(first.states), len(second.states)), -1)
    history, total = [], 0.0
    for frame in range(len(scores)):
        row_best, column_best = _emit(turned, scores[frame], first.states[rows], second.states[columns])
        best = column_best.max()
        last = frame == len(scores) - 1  # unpruned, so that the final nodes get every chance
        kept_rows = np.arange(len(rows)) if last else _live(row_best, best, first.beam, most_rows)
        kept_columns = np.arange(len(columns)) if last else _live(column_best, best, second.beam, most_columns)
        rows, columns, block = rows[kept_rows], columns[kept_columns], _turned(turned, kept_columns, kept_rows, best)
        history.append((rows, columns, block))
        total += best
        rows, block = _advance(block, rows, first, slots)
        turned = _turned(block, np.arange(len(rows)), np.arange(len(columns)), np.float32(0))
        columns, turned = _advance(turned, columns, second, slots)
    rows, columns, block = history[-1]
    row_weights, row_finished = _end_weights(rows, first, must_finish)
    column_weights, column_finished = _end_weights(columns, second, must_finish)
    nodes = np.empty((len(scores), 2), np.int64)
    # Finding the one best path's steps again is cheaper than noting every hypothesis's on the way.
    for frame in range(len(scores) - 1, -1, -1):
        rows, columns, block = history[frame]
        if frame < len(scores) - 1:
            row_weights = _weights_into(nodes[frame + 1, 0], rows, first)
            column_weights = _weights_into(nodes[frame + 1, 1], columns, second)
        row, column = _best_pair(block, row_weights, column_weights)
        nodes[frame, 0] = rows[row]
        nodes[frame, 1] = columns[column]
        if frame == len(scores) - 1:
            total += block[row, column]
    return nodes, total, row_finished and column_finished


@njit(cache=True, fastmath=True)
def _emit(
    turned: np.ndarray, table: np.ndarray, row_states: np.ndarray, column_states: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add the frame's scores in place, and return the best of each row and of each column."""
    row_best, column_best = np.full(len(row_states), NEVER), np.empty(len(column_states), np.float32)
    for column in range(len(column_states)):
        best, state = NEVER, column_states[column]
        for row in range(len(row_states)):
            score = turned[column, row] + table[row_states[row], state]
            turned[column, row] = score
            row_best[row] = max(row_best[row], score)
            best = max(best, score)
        column_best[column] = best
    return row_best, column_best


@njit(cache=True)
def _live(bests: np.ndarray, best: float, beam: float, most: int) -> np.ndarray:
    """Which are within the beam, narrowed until at most `most` are."""
    kept, count = np.empty(len(bests), np.int64), 0
    while True:
        for n in range(len(bests)):
            kept[count] = n
            count += bests[n] >= best - beam
        if count <= most or beam < 1:
            return kept[:count]
        beam, count = min(beam * 0.85, 1e4), 0


@njit(cache=True, fastmath=True)
def _turned(block: np.ndarray, rows: np.ndarray, columns: np.ndarray, less: np.float32) -> np.ndarray:
    turned = np.empty((len(columns), len(rows)), np.float32)
    for row in range(len(rows)):
        for column in range(len(columns)):
            turned[column, row] = block[np.uint64(rows[row]), np.uint64(columns[column])] - less
    return turned


@njit(cache=True, fastmath=True)
def _advance(block: np.ndarray, nodes: np.ndarray, graph: Graph, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move the chain whose live `nodes` are the block's rows. `slots` is scratch space, all -1 before and after."""
    reached, count = np.empty(len(slots), np.int64), 0
    for node in nodes:
        for arc in range(graph.offsets[node], graph.offsets[node + 1]):
            target = graph.targets[arc]
            if slots[target] < 0:
                slots[target] = count
                reached[count] = target
                count += 1
    moved = np.full((count, block.shape[1]), NEVER)
    for row in range(len(nodes)):
        for arc in range(graph.offsets[nodes[row]], graph.offsets[nodes[row] + 1]):
            slot, weight = np.uint64(slots[graph.targets[arc]]), graph.weights[arc]
            for column in range(block.shape[1]):
                moved[slot, column] = max(moved[slot, column], block[row, column] + weight)
    for node in reached[:count]:
        slots[node] = -1
    return reached[:count], moved


@njit(cache=True)
def _weights_into(target: int, nodes: np.ndarray, graph: Graph) -> np.ndarray:
    weights = np.full(len(nodes), NEVER)
    for n in range(len(nodes)):
        for arc in range(graph.offsets[nodes[n]], graph.offsets[nodes[n] + 1]):
            if graph.targets[arc] == target:
                weights[n] = max(weights[n], graph.weights[arc])
    return weights


@njit(cache=True)
def _end_weights(nodes: np.ndarray, graph: Graph, must_finish: bool) -> tuple[np.ndarray, bool]:
    weights, finished = np.zeros(len(nodes), np.float32), not must_finish
    for node in nodes:
        finished |= graph.final[node]
    for n in range(len(nodes)):
        if must_finish and finished and not graph.final[nodes[n]]:
            weights[n] = NEVER
    return weights, finished


@njit(cache=True)
def _best_pair(block: np.ndarray, row_weights: np.ndarray, column_weights: np.ndarray) -> tuple[int, int]:
    best_row, best_column, best = 0, 0, NEVER
    for row in range(len(row_weights)):
        if row_weights[row] > NEVER:
            for column in range(len(column_weights)):
                score = block[row, column] + row_weights[row] + column_weights[column]
                if score > best:
                    best_row, best_column, best = row, column, score
    return best_row, best_column
