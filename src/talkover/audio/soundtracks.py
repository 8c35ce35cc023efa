"""Choose among a file's audio tracks. A recorder gives each source one, but a film's are versions of the same sound."""

import warnings
from collections.abc import Sequence

from av import AudioStream
from av.stream import Disposition

from talkover.errors import TalkoverError, TalkoverWarning

MAX_CHANNELS = 16
VERSIONS = Disposition.dub | Disposition.comment | Disposition.hearing_impaired | Disposition.visual_impaired


def heard_together(streams: Sequence[AudioStream], label: str) -> list[AudioStream]:
    """The track that a player would play, and those that were recorded beside it. The rest are warned of."""
    if not streams:
        raise TalkoverError(f"{label}: the file holds no audio")
    known = [stream for stream in streams if stream.cctx is not None]
    if not known:
        raise TalkoverError(f"{label}: its audio is in a coding that cannot be decoded")
    main = next((stream for stream in known if stream.disposition & Disposition.default), known[0])
    chosen = [stream for stream in known if stream is main or _recorded_beside(main, stream)]
    if (channels := sum(stream.cctx.channels for stream in chosen)) > MAX_CHANNELS:
        raise TalkoverError(f"{label}: {channels} channels is past the limit of {MAX_CHANNELS}")
    if others := [str(number) for number, stream in enumerate(streams, 1) if stream not in chosen]:
        which = f"track {others[0]} is" if len(others) == 1 else f"tracks {', '.join(others)} are"
        reason = f"as another language, coding or version of track {streams.index(main) + 1}"
        warnings.warn(f"{label}: audio {which} left out, {reason}", TalkoverWarning, 1)
    return chosen


def _recorded_beside(main: AudioStream, other: AudioStream) -> bool:
    languages = {main.language, other.language} - {None, "und"}
    surround = max(main.cctx.channels, other.cctx.channels) > 2
    return main.name == other.name and len(languages) < 2 and not surround and not other.disposition & VERSIONS
