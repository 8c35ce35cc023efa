"""Where each word of a clip lies, for cutting words out of sentences."""

from collections.abc import Sequence

import numpy as np

from talkover.audio import RATE
from talkover.audio.level import at_standard_level
from talkover.recognition.hmm.lexicon import Lexicon, words_in
from talkover.voices.voice import Clip


def aligned(clips: Sequence[Clip]) -> dict[str, list[tuple[str, int, int]]]:
    """By pocketsphinx, so that the cuts owe nothing to the models under test."""
    from pocketsphinx import Decoder

    decoder, times = Decoder(lm=None, bestpath=False, loglevel="FATAL"), {}
    for clip in clips:
        decoder.set_align_text(" ".join(said(clip)))
        decoder.start_utt()
        decoder.process_raw(
            (np.clip(at_standard_level(clip.samples), -1, 1) * 32767).astype("<i2").tobytes(), False, True
        )
        decoder.end_utt()
        times[clip.digest] = [
            (one.word.partition("(")[0], one.start_frame * RATE // 100, (one.end_frame + 2) * RATE // 100)
            for one in decoder.seg()
        ]
    return times


def said(clip: Clip) -> list[str]:
    return words_in((clip.words or "").replace("-", " "))


def alignable(clip: Clip) -> bool:
    return all(word.isalpha() and Lexicon().pronounce(word) for word in said(clip))
