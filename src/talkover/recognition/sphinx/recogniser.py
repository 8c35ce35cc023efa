"""Recognition with pocketsphinx. It is handed our cepstra, never audio."""

import tempfile
import warnings
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder

from talkover.audio import RATE, Samples
from talkover.audio.features import FEATURE_HOP
from talkover.audio.level import at_standard_level
from talkover.entries import Arrays
from talkover.errors import TalkoverWarning
from talkover.progress import Progress, silent, tracked
from talkover.recognition import Passage
from talkover.recognition.sphinx.acoustic_model import acoustic_model
from talkover.recognition.sphinx.alignment import align
from talkover.recognition.sphinx.front_end import SphinxFrontEnd, cepstra
from talkover.recognition.sphinx.mllr import as_text, estimate_mllr
from talkover.transcript import Word
from talkover.voices.fitted import fitted
from talkover.voices.voice import Clip, Voice

MLLR_SECONDS = 180  # one transform has 546 numbers, and gains nothing from more speech
LONGEST_CLIP_SECONDS = 120  # aligning takes memory by the square of the length
HISS = 1e-4  # the model has never heard digital silence
# With Sphinx's own limits, overlapped speech keeps so many words alive that decoding is slower than real time.
SEARCH = {"maxhmmpf": 3000, "maxwpf": 8, "fwdflat": False, "loglevel": "FATAL"}


class Sphinx:
    front_end = SphinxFrontEnd()
    longest_seconds = 30.0
    language = "en"

    def __init__(self, adapt: bool = True, progress: Progress = silent) -> None:
        self.adapt, self.progress = adapt, progress
        self._transforms: dict[Voice, str | None] = {}

    def recognise(self, passages: Iterable[Passage]) -> Iterator[list[Word]]:
        for passage in passages:
            log_mel = self.front_end.log_mel(passage.samples) if passage.log_mel is None else passage.log_mel
            yield _words(_decoder(self._transform_of(passage.voice)), _cepstra(log_mel)) if len(log_mel) else []

    def _transform_of(self, voice: Voice | None) -> str | None:
        if voice is None or not self.adapt:
            return None
        if voice not in self._transforms:
            self._transforms[voice] = _mllr_of(voice, self.progress)
        return self._transforms[voice]


def _mllr_of(voice: Voice, progress: Progress) -> str | None:
    """The voice's transform, as a file's text, if any of its words are known."""
    known = Voice(voice.name, tuple(clip for clip in voice.clips if clip.words))
    if not known.clips:
        return None

    def learn() -> Arrays:
        clips = tracked(_sample(known.clips), "Adapting Sphinx", progress)
        speech = align((_cepstra(Sphinx.front_end.log_mel(at_standard_level(c.samples))), str(c.words)) for c in clips)
        return {"transforms": estimate_mllr(speech, acoustic_model()) if speech else np.zeros(0)}

    transforms = fitted("mllr", [known], 1, learn)["transforms"]
    if not transforms.size:
        message = (
            f"sphinx is not adapted to {voice.name!r}: no clip of up to {LONGEST_CLIP_SECONDS} s fits its English words"
        )
        warnings.warn(message, TalkoverWarning, 1)
    return as_text(transforms) if transforms.size else None


def _sample(clips: Iterable[Clip]) -> list[Clip]:
    short = [clip for clip in clips if len(clip.samples) <= LONGEST_CLIP_SECONDS * RATE]
    return short[:: max(round(sum(len(clip.samples) for clip in short) / (MLLR_SECONDS * RATE)), 1)]


@cache
def _hiss() -> Samples:
    noise = np.random.default_rng(0).standard_normal(4 * RATE, np.float32) * HISS
    return Sphinx.front_end.log_mel(noise)


def _cepstra(log_mel: Samples) -> Samples:
    return cepstra(np.logaddexp(log_mel, np.resize(_hiss(), log_mel.shape)))


@lru_cache(maxsize=2)
def _decoder(transform: str | None) -> Decoder:
    if transform is None:
        return Decoder(**SEARCH)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "mllr")).write_text(transform)
        return Decoder(mllr=str(path), **SEARCH)


def _words(decoder: Decoder, features: Samples) -> list[Word]:
    decoder.start_utt()
    decoder.process_cep(bytearray(features.tobytes()), full_utt=True)  # it writes to the buffer
    first_pass = list(decoder.seg() or ())
    decoder.end_utt()
    rescored = list(decoder.seg() or ())  # now and then Sphinx cannot close its lattice, and would drop every word
    return [
        Word(
            one.word.partition("(")[0],  # "the(2)" is a second pronunciation
            one.start_frame * FEATURE_HOP / RATE,
            (one.end_frame + 1) * FEATURE_HOP / RATE,
            round(min(one.prob, 1.0), 3) if rescored else None,
        )
        for one in rescored or first_pass
        if one.word[0] not in "<["
    ]
