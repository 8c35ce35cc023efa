"""--method compose and --method joint: search the mixture with HMMs of the voices' sum."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from talkover.audio.spans import Span
from talkover.audio.track import Track
from talkover.progress import Progress, tracked
from talkover.recognition.hmm.gaussians import Mixtures, Scorer
from talkover.recognition.hmm.models import PAUSE
from talkover.recognition.hmm.network import interferer_graph
from talkover.recognition.hmm.search import NOBODY, Graph, follow
from talkover.recognition.hmm.surroundings import Surroundings, measure_surroundings, scorer_of
from talkover.recognition.hmm.task import Task, stretches
from talkover.settings import Settings
from talkover.transcript import Word
from talkover.voices.voice import Voice

MOST_THREADS = 4  # each holds its own tables
GLANCE_EVERY, CLOSE_FIT = 5, 0.15  # frames, and nats a frame
ALONE_COST = 4.0  # nats a frame, since the other's best state is taken without regard to their order
JOINT_COSTS = ("word_cost=35", "filler_cost=130")  # both keep to the grammar, so other speech is less likely


def compose(voices: Sequence[Voice], settings: Settings, progress: Progress) -> InTurn:
    return InTurn(Task.of(voices, range(1, 5), settings, progress))


def joint(voices: Sequence[Voice], settings: Settings, progress: Progress) -> Together:
    return Together(Task.of(voices, range(2, 3), replace(settings, tune=[*JOINT_COSTS, *settings.tune]), progress))


@dataclass(frozen=True)
class InTurn:
    """Takiguchi and Nishimura: each voice follows the grammar in turn, while another may say anything."""

    task: Task

    def decode(self, mixture: Track, speech: Sequence[Span], progress: Progress) -> list[list[Word]]:
        surroundings = measure_surroundings(mixture, speech, self.task.models, self.task.options)
        spans, voices = stretches(speech, mixture.length), range(len(self.task.models))
        words: list[list[Word]] = [[] for _ in voices]
        if spans:
            # The products are too small for the BLAS to share out, so each core takes searches of its own.
            with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
                composites = list(pool.map(partial(self.composite, surroundings=surroundings), voices))
                jobs = list(product(spans, voices))
                paths = pool.map(lambda job: composites[job[1]].path(mixture, job[0]), jobs)
                try:
                    for span, voice in tracked(jobs, "Recognising", progress):
                        words[voice] += self.task.words(voice, next(paths)[:, 0], span)
                finally:
                    pool.shutdown(cancel_futures=True)
        return words

    def composite(self, target: int, surroundings: Surroundings) -> Composite:
        others = {voice: models for voice, models in enumerate(self.task.models) if voice != target}
        graph = interferer_graph(list(others.values()), self.task.options.bigram) if others else NOBODY
        states = [(voice, models.collapsed) for voice, models in others.items()]
        composite = Composite.of(self.task, target, states, graph, surroundings)
        if not others or self.task.options.isolated:
            return composite
        whole = [(voice, models.states) for voice, models in others.items()]
        floor, cepstra = self.task.models[target].floor, self.task.options.cepstra
        return replace(composite, others_alone=scorer_of(surroundings.heard([whole], [1]), floor, cepstra))


@dataclass(frozen=True)
class Together:
    """Varga and Moore: both voices follow the grammar, and one search finds both sentences."""

    task: Task

    def decode(self, mixture: Track, speech: Sequence[Span], progress: Progress) -> list[list[Word]]:
        words: list[list[Word]] = [[], []]
        if spans := stretches(speech, mixture.length):
            task, surroundings = self.task, measure_surroundings(mixture, speech, self.task.models, self.task.options)
            composite = Composite.of(task, 0, [(1, task.models[1].states)], task.graph(1), surroundings)
            for span in tracked(spans, "Recognising", progress):
                for voice, nodes in enumerate(composite.path(mixture, span).T):
                    words[voice] += task.words(voice, nodes, span)
        return words


@dataclass(frozen=True)
class Composite:
    """The product of two chains, with its Gaussians for each k."""

    task: Task
    target: int
    other: Graph
    scorers: Sequence[Scorer]
    # With all their states, for the target's pauses. Else a silent target is given words that patch their misfit.
    others_alone: Scorer | None = None

    @classmethod
    def of(
        cls, task: Task, target: int, others: Sequence[tuple[int, Mixtures]], graph: Graph, surroundings: Surroundings
    ) -> Composite:
        models, options = task.models[target], surroundings.options
        own = [(target, models.states)]
        sums = (surroundings.heard([own, others], [share, 1 - share]) for share in options.shares)
        heard = sums if others else [surroundings.heard([own], [1])]
        return cls(task, target, graph, [scorer_of(one, models.floor, options.cepstra) for one in heard])

    def path(self, mixture: Track, span: Span) -> np.ndarray:
        cepstra, states = self.task.options.cepstra, len(self.task.models[self.target].states.means)
        features = cepstra.features(cepstra.powers(mixture, span))[:, cepstra.scored]

        def scores(frames: slice) -> Iterator[np.ndarray]:
            window = features[frames]
            length, alone = self.task.options.states, self.others_alone(window) if self.others_alone else None
            for scorer in self._shortlist(window):
                table = scorer(window).reshape(len(window), states, -1)
                if alone is not None:
                    pause = table[:, PAUSE * length : (PAUSE + 1) * length]
                    np.maximum(pause, alone.reshape(len(window), 1, -1, length).max(axis=-1) - ALONE_COST, out=pause)
                yield table

        return follow(len(features), scores, self.task.graph(self.target), self.other)

    def _shortlist(self, frames: np.ndarray) -> Sequence[Scorer]:
        """The k that are worth a search, judged by the best state for each of a few frames."""
        if len(self.scorers) == 1:
            return self.scorers
        fits = [scorer(frames[::GLANCE_EVERY]).max(axis=1).mean() for scorer in self.scorers]
        return [scorer for scorer, fit in zip(self.scorers, fits, strict=True) if fit >= max(fits) - CLOSE_FIT]
