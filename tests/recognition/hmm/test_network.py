from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from talkover.recognition.hmm.grammar import Grammar
from talkover.recognition.hmm.lexicon import Lexicon
from talkover.recognition.hmm.models import NAMES, Units
from talkover.recognition.hmm.network import interferer_graph, looped_network, sentence_network
from talkover.recognition.hmm.search import NOBODY, best_path

UNITS = Units(np.arange(len(NAMES)), np.full((len(NAMES), 3), 0.5))
GRAMMAR = Grammar([{"go": 1, "goal": 2, "oh": 2}, {"left": 2}, {}], frozenset({2}))
LOOPED = looped_network(GRAMMAR, UNITS, Lexicon(), word_cost=5, filler_cost=20)


def heard(network, phonemes):
    """Each phoneme lasts three frames."""
    states = [3 * NAMES.index(name) + n for name in phonemes.replace("_", "pause").split() for n in range(3)]
    scores = np.where(np.arange(UNITS.stay.size) == np.array(states)[:, None], 0, -40.0)
    return network.words(best_path(scores[..., None], network.graph, NOBODY).nodes[:, 0])


@pytest.mark.parametrize(
    ("phonemes", "words"),
    [
        ("G OW L EH F T", [("go", 0, 6), ("left", 6, 18)]),
        ("_ _ _ G OW _ L EH F T _", [("go", 9, 15), ("left", 18, 30)]),
        ("G OW L _ OW OW", [("goal", 0, 9), ("oh", 12, 15), ("oh", 15, 18)]),
        ("_ SH IY S IH NG Z _ G OW L", [("goal", 24, 33)]),
        ("_ _", []),
    ],
)
def test_planted_phonemes_give_their_words_and_times(phonemes, words):
    assert heard(LOOPED, phonemes) == words


def test_a_sentence_that_is_cut_off_is_left_out():
    tight = replace(LOOPED, graph=LOOPED.graph.within(30))
    assert heard(tight, "OW _ G OW L EH") == [("oh", 0, 3)]


def test_an_isolated_sentence_is_heard_exactly_once():
    assert heard(sentence_network(GRAMMAR, UNITS, Lexicon()), "_ G OW L _ OW") == [("goal", 3, 12)]


@pytest.mark.parametrize("bigram", [True, False])
def test_the_interferer_has_one_state_for_each_phoneme(bigram):
    count = len(NAMES)
    successions = np.zeros((count, count))
    successions[5, 9] = 100
    graph = interferer_graph([SimpleNamespace(units=UNITS, successions=successions)], bigram)
    chances = np.exp(graph.weights).reshape(count, count)
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert chances.diagonal() == pytest.approx(5 / 6)  # three states of two frames each
    assert chances[5, 9] / chances[5, 10] == pytest.approx(201 if bigram else 1, rel=1e-4)
