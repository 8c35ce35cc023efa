"""Train a voice's HMMs from its clips and their words: a flat start, then Viterbi re-estimation."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from talkover.audio import RATE
from talkover.audio.level import at_standard_level
from talkover.audio.spans import Span, runs
from talkover.audio.track import Track
from talkover.errors import TalkoverError, TalkoverWarning
from talkover.progress import Progress, tracked
from talkover.recognition.hmm.front_end import Cepstra
from talkover.recognition.hmm.gaussians import Mixtures, Scorer, fit_mixture
from talkover.recognition.hmm.grammar import Grammar
from talkover.recognition.hmm.lexicon import Lexicon, words_in
from talkover.recognition.hmm.models import ANY, NAMES, PAUSE, Models, Units
from talkover.recognition.hmm.network import sentence_network
from talkover.recognition.hmm.options import Options
from talkover.recognition.hmm.search import NOBODY, Graph, follow
from talkover.voices.fitted import fitted
from talkover.voices.voice import Clip, Voice

VERSION = 1
GAUSSIANS_BY_PASS = (1, 1, 1, 1, 2, 2, 4, 4)
PADDING = RATE // 10  # silence at both ends, so that tightly cut clips teach a pause too
BEAM = 400.0
VARIANCE_FLOOR = 0.03  # of the variance over all frames
MOST_FRAMES = 4000  # that one state is fitted to
SHORTEST_PAUSE = 8  # frames, at the flat start


@dataclass(frozen=True)
class _Example:
    powers: np.ndarray
    features: np.ndarray
    graph: Graph
    flat: np.ndarray  # each frame's state at the flat start


def models_of(voice: Voice, lexicon: Lexicon, options: Options, progress: Progress) -> Models:
    said = [(clip, words) for clip in voice.clips if (words := words_in(clip.words or ""))]
    if not said:
        raise TalkoverError(f"the voice {voice.name!r} has no words; put a .trans.txt file with them beside its clips")
    ways = {word: lexicon.pronounce(word) for _, words in said for word in words}
    if unknown := [word for word in ways if not ways[word]]:
        listed = ", ".join(map(repr, unknown[:3])) + f" and {len(unknown) - 3} more" * (len(unknown) > 3)
        if len(unknown) == len(ways):
            raise TalkoverError(f"the voice {voice.name!r}: no pronunciation for {listed}; give --pronunciations")
        warnings.warn(f"the voice {voice.name!r} is trained without {listed}: no pronunciation", TalkoverWarning, 1)
    heard = {NAMES.index(phoneme) for own in ways.values() for way in own[:1] for phoneme in way}
    units = Units(np.array([PAUSE, ANY, *sorted(heard)]), np.full((len(heard) + 2, options.states), 0.7))
    recipe = VERSION, options.cepstra, options.states, options.gaussians, ways

    def train() -> Models:
        examples = [one for clip, words in said if (one := _example(clip, words, units, lexicon, options.cepstra))]
        if not examples:
            raise TalkoverError(f"the voice {voice.name!r}: no clip has enough speech for the words that it is given")
        return _train(examples, units, options, f"Learning {voice.name}", progress)

    return Models.of_arrays(fitted("hmm", [voice], recipe, lambda: train().as_arrays()))


def clip_powers(clip: Clip, cepstra: Cepstra) -> np.ndarray:
    track = Track.of(np.pad(at_standard_level(clip.samples), PADDING))
    return cepstra.powers(track, Span(0, track.length))


def _example(clip: Clip, words: list[str], units: Units, lexicon: Lexicon, cepstra: Cepstra) -> _Example | None:
    powers = clip_powers(clip, cepstra)
    spelt = np.array([unit for word in words for unit in units.spell(word, lexicon)[0]])
    states = (spelt[:, None] * units.length + np.arange(units.length)).ravel()
    # The states share the loud frames equally, and the quiet stretches are pauses.
    loudness = np.log1p(powers).mean(axis=1)
    low, high = np.quantile(loudness[PADDING // cepstra.hop : -PADDING // cepstra.hop + 1], [0.02, 0.9])
    flat = np.full(len(powers), -1)
    for quiet in runs(loudness < min(low + (high - low) / 5, high / 2)):
        if quiet.length >= SHORTEST_PAUSE:
            flat[quiet.start : quiet.end] = np.arange(quiet.length) * units.length // quiet.length
    loud = np.flatnonzero(flat < 0)
    if len(loud) < len(states) or not high:
        return None
    flat[loud] = states[np.arange(len(loud)) * len(states) // len(loud)]
    graph = sentence_network(Grammar.of_sentence(words), units, lexicon).graph.within(BEAM)
    return _Example(powers, cepstra.features(powers), graph, flat)


def _train(examples: Sequence[_Example], units: Units, options: Options, stage: str, progress: Progress) -> Models:
    features, length = np.concatenate([one.features for one in examples]), units.length
    states = np.concatenate([one.flat for one in examples])
    for count in tracked(GAUSSIANS_BY_PASS, stage, progress):
        scorer = Scorer(_fit(features, states, length, len(units.names), min(count, options.gaussians)))
        states = np.concatenate([_aligned(one, scorer) for one in examples])
    spectra = np.concatenate([options.cepstra.with_differences(np.log1p(one.powers)) for one in examples])
    visited = states[np.flatnonzero(np.diff(states, prepend=-1))]
    visits, frames = (np.bincount(some, minlength=units.stay.size) for some in (visited, states))
    stay = np.clip(1 - (visits + 1) / (frames + 3), 0.1, 0.95).reshape(units.stay.shape)
    entered = visited[visited % length == 0] // length
    successions = np.zeros((len(units.names),) * 2)
    np.add.at(successions, (entered[:-1], entered[1:]), 1)
    return Models(
        Units(units.names, stay),
        states=_fit(features, states, length, len(units.names), options.gaussians),
        collapsed=_fit(features, states // length, 1, len(units.names), options.gaussians),
        spectral=_fit(spectra, states, length, len(units.names), options.gaussians),
        successions=successions,
        floor=_floor(features),
    )


def _aligned(example: _Example, scorer: Scorer) -> np.ndarray:
    features, graph = example.features, example.graph
    nodes = follow(len(features), lambda frames: [scorer(features[frames])[..., None]], graph, NOBODY)
    return graph.states[nodes[:, 0]].astype(np.int64)


def _fit(frames: np.ndarray, states: np.ndarray, length: int, units: int, gaussians: int) -> Mixtures:
    floor, order = _floor(frames), np.argsort(states, kind="stable")
    members = np.split(order, np.searchsorted(states[order], np.arange(1, units * length)))
    speech = np.concatenate(members[length:])

    def fit(own: np.ndarray) -> Mixtures:
        return fit_mixture(frames[own[:: 1 + len(own) // MOST_FRAMES]], gaussians, floor)

    anything = fit(speech if len(speech) else order)
    return Mixtures.joined(
        [anything if n // length == ANY or len(own) < 2 else fit(own) for n, own in enumerate(members)]
    )


def _floor(frames: np.ndarray) -> np.ndarray:
    return VARIANCE_FLOOR * frames.var(axis=0) + np.float32(1e-4)
