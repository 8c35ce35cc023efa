"""The people that a recording holds, before any has a name."""

from dataclasses import dataclass
from itertools import combinations

import torch

from talkover.audio import Samples
from talkover.audio.microphones import own_microphones
from talkover.audio.recording import Recording
from talkover.audio.spans import Span
from talkover.audio.speech import find_speech
from talkover.audio.track import Track
from talkover.diarization.clustering import SAME_PERSON, centre, group_prints, likeness
from talkover.diarization.solos import find_solos
from talkover.progress import Progress


@dataclass(frozen=True, eq=False)
class Person:
    prints: Samples
    alone: list[Span]
    surely_alone: list[Span]

    @property
    def centre(self) -> Samples:
        return centre(self.prints)


@dataclass(frozen=True)
class Microphone:
    track: Track  # at the standard level
    gain: float  # what the source was multiplied by
    speech: list[Span]
    people: list[Person]


def find_people(
    recording: Recording, fewest: int, most: int, device: torch.device, progress: Progress
) -> list[Microphone]:
    """Channels count as microphones of their own only if nobody is heard on two of them."""

    def listen(track: Track, gain: float, fewest: int, most: int) -> Microphone:
        speech = find_speech(track, progress)
        solos = find_solos(track, speech, device, progress)
        groups = group_prints(solos.prints, solos.seconds, fewest, most)
        people = [Person(solos.prints[group], solos.alone(group), solos.surely_alone(group)) for group in groups]
        return Microphone(track, gain * recording.gain, speech, people)

    channels = own_microphones(recording.channels)
    microphones = [listen(track, gain, 1, max(most - len(channels) + 1, 1)) for track, gain in channels]
    microphones = [microphone for microphone in microphones if microphone.people]
    if fewest <= sum(len(one.people) for one in microphones) <= most and not _anyone_shared(microphones):
        return microphones
    return [listen(recording.mono, 1.0, fewest, most)]


def _anyone_shared(microphones: list[Microphone]) -> bool:
    pairs = ((a, b) for first, second in combinations(microphones, 2) for a in first.people for b in second.people)
    return any(likeness(a.prints, b.prints) > SAME_PERSON for a, b in pairs)
