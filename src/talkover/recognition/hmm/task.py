"""What the three methods share: the grammar, each voice's models and network, and the stretches to listen to."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from talkover.audio import RATE
from talkover.audio.spans import Span, merged
from talkover.errors import TalkoverError, TalkoverWarning
from talkover.progress import Progress
from talkover.recognition.hmm.grammar import read_grammar
from talkover.recognition.hmm.lexicon import Lexicon
from talkover.recognition.hmm.models import ANY, Models
from talkover.recognition.hmm.network import Network, looped_network, sentence_network
from talkover.recognition.hmm.options import Options
from talkover.recognition.hmm.search import Graph
from talkover.recognition.hmm.training import models_of
from talkover.settings import Settings
from talkover.transcript import Word
from talkover.voices.voice import Voice

LONGEST_PAUSE = RATE  # within a sentence
SHORT_RECORDING = 2 * RATE  # the speech detector can miss a lone word, so one this short is heard whole


@dataclass(frozen=True)
class Task:
    options: Options
    models: Sequence[Models]
    networks: Sequence[Network]

    @classmethod
    def of(cls, voices: Sequence[Voice], counts: range, settings: Settings, progress: Progress) -> Task:
        """`counts` is how many voices the method takes."""
        options = settings.tuned(Options)
        if not settings.grammar:
            raise TalkoverError(f"--method {settings.method} needs --grammar: a list of phrases, or a JSGF file")
        if len(voices) not in counts:
            wanted = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
            raise TalkoverError(f"--method {settings.method} needs {wanted} voices from --voice, not {len(voices)}")
        lexicon = Lexicon.read(settings.pronunciations)
        grammar = read_grammar(settings.grammar, lexicon)
        models = [models_of(voice, lexicon, options, progress) for voice in voices]
        for voice, own in zip(voices, models, strict=True):
            if vague := [word for word in grammar.words if ANY in own.units.spell(word, lexicon)[0]]:
                more = f" and {len(vague) - 1} more" * (len(vague) > 1)
                problem = f"the clips of {voice.name!r} lack some of the sounds in {vague[0]!r}{more}"
                warnings.warn(f"{problem}; enroll more speech to have them recognised well", TalkoverWarning, 1)
        networks = [
            sentence_network(grammar, own.units, lexicon)
            if options.isolated
            else looped_network(grammar, own.units, lexicon, options.word_cost, options.filler_cost)
            for own in models
        ]
        return cls(options, models, networks)

    def graph(self, voice: int) -> Graph:
        return self.networks[voice].graph.within(self.options.beam)

    def words(self, voice: int, nodes: np.ndarray, span: Span) -> list[Word]:
        """The words along a path through the voice's network, timed within the recording."""

        def seconds(frame: int) -> float:
            return min(span.start + frame * self.options.cepstra.hop, span.end) / RATE

        return [Word(word, seconds(start), seconds(end)) for word, start, end in self.networks[voice].words(nodes)]


def stretches(speech: Sequence[Span], length: int) -> list[Span]:
    """The parts of a recording that are searched, each on its own."""
    return [Span(0, length)] if 0 < length <= SHORT_RECORDING else merged(speech, LONGEST_PAUSE)
