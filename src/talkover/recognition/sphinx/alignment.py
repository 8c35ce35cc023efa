"""Which phone and senone said each frame of a clip whose words are known."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from pocketsphinx import Decoder

from talkover.audio import Samples
from talkover.recognition.sphinx.acoustic_model import acoustic_model
from talkover.recognition.sphinx.front_end import streams
from talkover.recognition.sphinx.mllr import Aligned

UNKNOWN = "[SPEECH]"  # the model's own filler stands in for a word that its dictionary lacks


def align(clips: Iterable[tuple[Samples, str]]) -> Aligned | None:
    """The spoken phones of the clips, given as cepstra and words. Clips that their words do not fit are left out."""
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    parts = [part for cepstra, words in clips if (part := _aligned(decoder, cepstra, words))]
    if not parts:
        return None
    return Aligned(
        np.concatenate([part.streams for part in parts], axis=1),
        np.concatenate([part.phones for part in parts]),
        np.concatenate([part.senones for part in parts]),
    )


def spelled(text: str) -> list[str]:
    """Words as the dictionary has them: in lower case, without accents or punctuation."""
    plain = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return re.findall(r"\w+(?:'\w+)*", "".join(char for char in plain if not unicodedata.combining(char)))


def _aligned(decoder: Decoder, cepstra: Samples, text: str) -> Aligned | None:
    words = [word if decoder.lookup_word(word) else UNKNOWN for word in spelled(text)]
    if set(words) <= {UNKNOWN} or len(cepstra) < 3 * len(words):
        return None
    try:
        decoder.set_align_text(" ".join(words))
        _decode(decoder, cepstra)
        if decoder.hyp() is None:
            return None
        decoder.set_alignment()
        _decode(decoder, cepstra)
    except RuntimeError:
        return None
    names = acoustic_model().phones
    phones, senones = np.full((2, len(cepstra)), -1)
    for word in decoder.get_alignment():
        for phone in word:
            for state in phone if phone.name.isalpha() else ():
                at = slice(state.start, state.start + state.duration)
                phones[at], senones[at] = names.index(phone.name), int(state.name)
    return Aligned(streams(cepstra)[:, phones >= 0], phones[phones >= 0], senones[phones >= 0])


def _decode(decoder: Decoder, cepstra: Samples) -> None:
    decoder.start_utt()
    decoder.process_cep(bytearray(cepstra.tobytes()), full_utt=True)  # it writes to the buffer
    decoder.end_utt()
