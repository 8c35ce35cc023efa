"""From a cast to its streams: fit the method, decide the turns, and take the voices apart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pkgutil import resolve_name

import numpy as np

from talkover.audio import Samples
from talkover.device import choose_device
from talkover.diarization.activity import decide_turns
from talkover.diarization.brief import trust_in_network, with_prints
from talkover.diarization.cast import NAMELESS, Cast
from talkover.diarization.frames import judged
from talkover.diarization.ghosts import without_ghosts
from talkover.diarization.prints import print_of_voice
from talkover.diarization.seats import with_seats
from talkover.diarization.turns import Turns
from talkover.progress import Progress
from talkover.separation import SEPARATORS, Separator
from talkover.separation.neural.separator import NeuralSeparator, unadapted
from talkover.settings import Settings
from talkover.streams import Scene, Stream, split


def fit_separator(cast: Cast, settings: Settings, progress: Progress) -> Separator | None:
    if settings.method == "none" or len(cast.voices) < 2 or not cast.microphone.speech:
        return None
    return resolve_name(SEPARATORS[settings.method])(cast.voices, settings, progress)


def find_turns(cast: Cast, separator: Separator | None, settings: Settings, progress: Progress) -> Turns:
    """The network decides for every method, adapted if it is the method itself."""
    track, speech = cast.microphone.track, cast.microphone.speech
    if len(cast.voices) < 2 or not speech:
        return Turns(tuple(speech for _ in cast.voices))
    if not isinstance(separator, NeuralSeparator):
        separator = unadapted(cast.voices, choose_device(settings.device))
    digests = [voice.digest for voice in cast.voices]
    chances = judged(separator.activity, len(digests), track, speech, "Finding turns", progress, digests)

    def decided(chances: Samples) -> Turns:
        chances = chances if cast.shares is None else with_seats(chances, cast.shares)
        return decide_turns(chances, speech, track.length, settings.speakers or settings.max_speakers)

    claimed = decided(chances)
    tracks = split(Scene(track, claimed, replace(separator, polisher=None)), progress, "Checking turns")
    prints = np.stack([print_of_voice(voice) for voice in cast.voices])
    chances = without_ghosts(chances, claimed, tracks, track, prints)
    if trust_in_network(cast.voices) < 1:
        chances = with_prints(chances, cast.microphone.crowd, track, cast.voices, prints)
    return decided(chances)


def take_apart(cast: Cast, turns: Turns, separator: Separator | None, progress: Progress) -> list[Stream]:
    scene = Scene(cast.microphone.track, turns, separator)
    tracks = split(scene, progress)
    return [Stream(voice, tracks[n], cast.microphone.gain, scene, n) for n, voice in enumerate(cast.voices)]


def labelled(streams: Sequence[Stream]) -> list[Stream]:
    """Number the strangers who speak, in the order that they first do."""
    named = [stream for stream in streams if stream.voice.name != NAMELESS]
    taken = {stream.voice.name.casefold() for stream in named}
    labels = (label for n in count(1) if (label := f"Speaker {n}").casefold() not in taken)
    strangers = sorted(
        (one for one in streams if one.voice.name == NAMELESS and one.spans), key=lambda one: one.spans[0]
    )
    return named + [replace(stream, voice=replace(stream.voice, name=next(labels))) for stream in strangers]
