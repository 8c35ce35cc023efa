"""How many interjections of one to three words are kept, under the right speaker."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import talkover
from benchmarks.alignment import alignable, aligned
from benchmarks.trial_sets import TALK_SEXES, Corpus, casts, conversation, load_corpus
from talkover.audio import RATE
from talkover.evaluation.mixture import Mixture, Turn
from talkover.evaluation.word_errors import normalizer
from talkover.transcript import Transcript
from talkover.voices.voice import Clip

SECONDS, LEAST_HOST_SECONDS, LEAST_SECONDS, NEAR_SECONDS = 100, 4, 0.35, 0.7


def main(librispeech: Path, *, model: str = talkover.Settings.model, seed: int = 0) -> None:
    """Two people take turns. In the middle of each longer turn the other says a few words, equally loudly."""
    rng = np.random.default_rng(seed)
    corpus, kept = load_corpus(librispeech, rng), []
    for pair in (group for group in casts(librispeech, corpus, TALK_SEXES) if len(group) == 2):
        turns = [replace(turn, gain_db=0) for turn in conversation(corpus, pair, rng, SECONDS, cutting_in=0).turns]
        phrases = {speaker: _phrases(corpus, speaker, turns, rng) for speaker in pair}
        added = [
            Turn(other, next(phrases[other]), (turn.start + turn.end) / 2)
            for turn in turns
            for other in pair
            if other != turn.speaker and turn.end - turn.start > LEAST_HOST_SECONDS
        ]
        mixture = Mixture([*turns, *added])
        transcript = talkover.transcribe(mixture.audio(), model=model, stored_voices=False)
        kept += [_is_kept(one, _label(one.speaker, turns, transcript), transcript) for one in added]
        print(f"{' '.join(pair)}: {sum(kept[-len(added) :])} of {len(added)}", flush=True)
    print(f"{sum(kept)} of {len(kept)} kept")


def _phrases(corpus: Corpus, speaker: str, turns: list[Turn], rng: np.random.Generator) -> Iterator[Clip]:
    """Cut by forced alignment from sentences that the conversation does not use."""
    used = {turn.clip.words for turn in turns}
    for clip in (one.clip for one in corpus[speaker] if one.words not in used and alignable(one.clip)):
        words = [word for word in aligned([clip])[clip.digest] if word[0].isalpha()]
        for first in range(0, len(words) - 3, 8):
            chosen = words[first : first + rng.integers(1, 4)]
            if len(samples := clip.samples[chosen[0][1] : chosen[-1][2]]) > LEAST_SECONDS * RATE:
                yield Clip(samples, " ".join(word for word, *_ in chosen))


def _label(speaker: str, turns: list[Turn], transcript: Transcript) -> str:
    own = [turn for turn in turns if turn.speaker == speaker]
    return max(transcript.speakers, key=lambda label: sum(len(_heard(turn, label, transcript)) for turn in own))


def _heard(turn: Turn, label: str, transcript: Transcript) -> list[str]:
    words = (word for segment in transcript.segments if segment.speaker == label for word in segment.words)
    near = (word.text for word in words if turn.start - NEAR_SECONDS < word.end < turn.end + NEAR_SECONDS)
    return normalizer("basic")(" ".join(near)).split()


def _is_kept(turn: Turn, label: str, transcript: Transcript) -> bool:
    """At least half of its words are there."""
    said, heard = normalizer("basic")(turn.clip.words or "").split(), _heard(turn, label, transcript)
    return 2 * sum(word in heard for word in said) >= len(said)
