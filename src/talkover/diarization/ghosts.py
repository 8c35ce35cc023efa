"""Turns that nobody took. The network can hear a voice in another's speech; the speaker encoder is not so misled."""

from collections.abc import Sequence

import numpy as np

from talkover.audio import RATE, Samples
from talkover.audio.track import Track
from talkover.diarization.frames import frames_of
from talkover.diarization.prints import lead_of, print_of_speech
from talkover.diarization.turns import Turns

JUDGED = 12 * RATE  # a longer turn is judged in pieces
LOUD_SHARE, LOUDNESS_WEIGHT = 0.3, 1.5
SECONDS, NEEDED = (1.5, 4.0), (0.3, 0.14)  # a short turn has a rough print, so it needs more evidence
PLAIN_LEAD = 0.25


def without_ghosts(chances: Samples, turns: Turns, tracks: Sequence[Track], mixture: Track, prints: Samples) -> Samples:
    """`chances`, with none left in a turn whose separated track is faint and sounds like another voice."""
    chances = chances.copy()
    for voice, (spans, track) in enumerate(zip(turns.spans, tracks, strict=True)):
        pieces = [piece for span in spans for piece in span.even_pieces(JUDGED)]
        leads = np.array([float(lead_of(prints @ print_of_speech(track.read(piece)), voice)) for piece in pieces])
        seconds = np.array([piece.length / RATE for piece in pieces])
        if leads @ seconds <= 0 and not (leads > PLAIN_LEAD).any():  # the voice is not here at all
            chances[:, voice] = 0
        for piece, lead, needed in zip(pieces, leads, np.interp(seconds, SECONDS, NEEDED), strict=True):
            if lead + LOUDNESS_WEIGHT * min(_share(track.read(piece), mixture.read(piece)), LOUD_SHARE) < needed:
                chances[frames_of(piece), voice] = 0
    return chances


def _share(separated: Samples, mixture: Samples) -> float:
    return float(separated @ separated / (mixture @ mixture + 1e-12))
