"""A window that spans a change of speaker brings another's words into a person's speech. They must not be learnt."""

from collections.abc import Sequence
from itertools import compress

from talkover.audio import RATE, Samples
from talkover.audio.spans import Span, merged
from talkover.audio.track import Track
from talkover.diarization.prints import lead_of, prints_of

PIECE = RATE * 5 // 4
STRAY_LEAD = -0.1  # so short a piece has a rough print, so it must be plainly more like somebody else


def without_strays(spans: Sequence[Span], track: Track, centres: Samples, person: int) -> list[Span]:
    """`spans`, less the pieces that sound like another of the people whose prints are `centres`."""
    if len(centres) < 2:
        return list(spans)
    pieces = [piece for span in spans for piece in span.even_pieces(PIECE)]
    leads = lead_of(prints_of(map(track.read, pieces), PIECE) @ centres.T, person)
    return merged(compress(pieces, leads > STRAY_LEAD))
