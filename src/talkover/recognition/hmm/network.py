"""From a grammar to the graph that the search walks, and from a path through it back to words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np

from talkover.recognition.hmm.grammar import Grammar
from talkover.recognition.hmm.lexicon import Lexicon
from talkover.recognition.hmm.models import ANY, PAUSE, Models, Units
from talkover.recognition.hmm.search import Graph

FILLER_PHONEME_COST = 15.0
# For each frame of speech. Without it, a voice that is silent would be used to patch the other voice's misfit.
SPEAKING_COST = 1.0
GUESSING_COST = 4.0  # for each frame of a sound that was never enrolled, whose broad model fits anything
INTERFERER_BEAM = 18  # can be narrow, since a phoneme that is dropped may be entered again at once


class Heard(NamedTuple):
    word: str
    start: int  # in frames
    end: int


@dataclass(frozen=True)
class Network:
    graph: Graph
    opening: frozenset[int]  # the first nodes of words
    closing: dict[int, tuple[str, bool]]  # their last nodes: the word, and whether a sentence can end with it

    def words(self, nodes: np.ndarray) -> list[Heard]:
        """The words along a path, without those of a last sentence that is left unfinished."""
        changes = np.flatnonzero(np.diff(nodes, prepend=-1, append=-1)).tolist()
        heard, whole, opened = [], 0, 0
        for node, start, end in zip(nodes[changes[:-1]].tolist(), changes, changes[1:], strict=False):
            if node in self.opening:
                opened = start
            if node in self.closing:
                word, last = self.closing[node]
                heard.append(Heard(word, opened, end))
                whole = len(heard) if last else whole
        return heard[:whole]


def sentence_network(grammar: Grammar, units: Units, lexicon: Lexicon) -> Network:
    """Exactly one sentence, with optional pauses."""
    builder = _Builder(grammar, units, lexicon, word_cost=0, speaking_cost=0)
    final = [node for state in grammar.accepting for node in (*builder.arrivals[state], *builder.pause(state))]
    return builder.network(final)


def looped_network(grammar: Grammar, units: Units, lexicon: Lexicon, word_cost: float, filler_cost: float) -> Network:
    """Any number of sentences. Between them a loop of phonemes takes up speech that is not in the grammar."""
    builder = _Builder(grammar, units, lexicon, word_cost, SPEAKING_COST)
    rest, ends = builder.pause(0), [node for state in grammar.accepting for node in builder.arrivals[state]]
    builder.link(ends, {rest[0]: 0.0, **builder.departures[0]})
    fillers = [builder.chain(unit) for unit in range(ANY + 1, len(units.names))]
    builder.link([rest[-1]], {nodes[0]: -filler_cost for nodes in fillers})
    builder.link([nodes[-1] for nodes in fillers], {nodes[0]: -FILLER_PHONEME_COST for nodes in fillers} | {rest[0]: 0})
    return builder.network([*ends, *rest, *(node for nodes in fillers for node in nodes)])


def interferer_graph(voices: Sequence[Models], bigram: bool) -> Graph:
    """Anything at all by any one of the voices: each of their units is one state, and may follow any other."""
    arcs: list[tuple[int, int, float]] = []
    firsts = np.cumsum([0, *(len(models.units.names) for models in voices)]).tolist()
    for models, first in zip(voices, firsts, strict=False):
        counts = models.successions * bigram + 0.5
        np.fill_diagonal(counts, 0)
        leave = 1 / (1 / (1 - models.units.stay)).sum(axis=1)
        chances = counts / counts.sum(axis=1, keepdims=True) * leave[:, None] + np.diag(1 - leave)
        arcs += [(first + a, first + b, log(chance)) for (a, b), chance in np.ndenumerate(chances)]
        handovers = [other + PAUSE for other in firsts[:-1] if other != first]
        arcs += [(first + unit, pause, log(chances[unit, PAUSE])) for unit in range(len(leave)) for pause in handovers]
    nodes = range(firsts[-1])
    return Graph.of(nodes, arcs, dict.fromkeys(nodes, 0.0), nodes).within(INTERFERER_BEAM)


class _Builder:
    """Words that leave the same state of the grammar share their first phonemes, but never their last."""

    def __init__(
        self, grammar: Grammar, units: Units, lexicon: Lexicon, word_cost: float, speaking_cost: float
    ) -> None:
        self.units = units
        costs = (speaking_cost * (units.names != PAUSE) + GUESSING_COST * (units.names == ANY))[:, None]
        self.stay, self.leave = ((np.log(chance) - costs).ravel().tolist() for chance in (units.stay, 1 - units.stay))
        self.states: list[int] = []
        self.arcs: list[tuple[int, int, float]] = []
        self.closing: dict[int, tuple[str, bool]] = {}
        self.pauses: dict[int, range] = {}
        self.arrivals: dict[int, list[int]] = defaultdict(list)
        self.departures: dict[int, dict[int, float]] = defaultdict(dict)
        speaking = [(state, onward) for state, onward in enumerate(grammar.following) if onward]
        for state, onward in speaking:
            shared: dict[tuple[int, ...], range] = {}
            for word, reached in onward.items():
                for way in units.spell(word, lexicon):
                    first, *_, last = self._word(way, shared)
                    self.departures[state][first] = -log(len(onward)) - word_cost
                    self.arrivals[reached].append(last)
                    self.closing[last] = (word, reached in grammar.accepting)
        for state, _ in speaking:
            self.link([*self.arrivals[state], self.pause(state)[-1]], self.departures[state])

    def chain(self, unit: int) -> range:
        nodes = range(len(self.states), len(self.states) + self.units.length)
        self.states += range(unit * self.units.length, (unit + 1) * self.units.length)
        self.arcs += [(node, node, self.stay[self.states[node]]) for node in nodes]
        self.arcs += [(node, node + 1, self.leave[self.states[node]]) for node in nodes[:-1]]
        return nodes

    def link(self, sources: Iterable[int], targets: dict[int, float]) -> None:
        for source in sources:
            leave = self.leave[self.states[source]]
            self.arcs += [(source, target, leave + weight) for target, weight in targets.items()]

    def pause(self, state: int) -> range:
        """The pause in a state of the grammar. It has the paper's backward transition, from its end to its start."""
        if state not in self.pauses:
            self.pauses[state] = nodes = self.chain(PAUSE)
            self.link([*self.arrivals[state], nodes[-1]], {nodes[0]: 0.0})
        return self.pauses[state]

    def network(self, final: Iterable[int]) -> Network:
        initial = dict.fromkeys(self.pause(0), 0.0) | self.departures[0]
        opening = frozenset(node for nodes in self.departures.values() for node in nodes)
        return Network(Graph.of(self.states, self.arcs, initial, final), opening, self.closing)

    def _word(self, way: tuple[int, ...], shared: dict[tuple[int, ...], range]) -> Iterator[int]:
        before: list[int] = []
        for count, unit in enumerate(way, 1):
            if count == len(way) or not (nodes := shared.get(way[:count])):
                nodes = self.chain(unit)
                self.link(before, {nodes[0]: 0.0})
                if count < len(way):
                    shared[way[:count]] = nodes
            before = [nodes[-1]]
            yield from nodes
