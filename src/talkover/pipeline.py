"""The stages in order: audio, voices, activity, separation, recognition."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

from talkover.audio.recording import Audio, Recording
from talkover.audio.spans import Span, merged
from talkover.audio.speech import find_speech
from talkover.diarization.cast import find_casts
from talkover.diarization.turns import Turns
from talkover.errors import TalkoverError
from talkover.methods import checked
from talkover.progress import Progress, silent
from talkover.recognition import DECODERS, load_recogniser
from talkover.separated import Separation
from talkover.settings import Settings
from talkover.stages import find_turns, fit_separator, labelled, take_apart
from talkover.transcript import Transcript
from talkover.transcription import as_segments, hear_each, hear_together
from talkover.voices.gather import Voices, gather_voices
from talkover.voices.voice import Voice


def transcribe(audio: Audio, voices: Voices = (), *, progress: Progress = silent, **settings: Any) -> Transcript:
    """Write down what each person said. The further keywords are the fields of `Settings`."""
    return transcribe_with_voices(audio, voices, Settings(**settings), progress)[0]


def separate(audio: Audio, voices: Voices = (), *, progress: Progress = silent, **settings: Any) -> Separation:
    """Take the voices apart. The further keywords are the fields of `Settings`."""
    chosen = checked(Settings(**settings))
    if chosen.method in DECODERS:
        raise TalkoverError(f"--method {chosen.method} recognises a mixture without separating it; use transcribe")
    recording = Recording.open(audio, chosen.accept_cut_off, progress)
    return _separate(recording, gather_voices(voices), chosen, progress)


def transcribe_with_voices(
    audio: Audio, voices: Voices, settings: Settings, progress: Progress
) -> tuple[Transcript, Recording, Separation | None]:
    """The transcript, and the audio behind it. Methods that separate nothing give no separation."""
    checked(settings)
    recording, expected = Recording.open(audio, settings.accept_cut_off, progress), gather_voices(voices)
    if settings.method in DECODERS:
        return _decode(recording, expected, settings, progress), recording, None
    recogniser = load_recogniser(settings, progress)
    separation = _separate(recording, expected, settings, progress)
    words = (hear_together if settings.method == "none" else hear_each)(separation, recogniser, progress)
    segments = as_segments(separation.speakers, words, separation.turns)
    transcript = Transcript(recording.name, segments, recogniser.language, recording.seconds)
    return transcript, recording, None if settings.method == "none" else separation


def _separate(recording: Recording, expected: Sequence[Voice], settings: Settings, progress: Progress) -> Separation:
    streams = []
    for cast in find_casts(recording, expected, settings, progress):
        separator = fit_separator(cast, settings, progress)
        streams += take_apart(cast, find_turns(cast, separator, settings, progress), separator, progress)
    return Separation(recording, labelled(streams))


def _decode(recording: Recording, voices: Sequence[Voice], settings: Settings, progress: Progress) -> Transcript:
    decoder = resolve_name(DECODERS[settings.method])(voices, settings, progress)
    words = decoder.decode(recording.mono, find_speech(recording.mono, progress), progress)
    turns = Turns(tuple(merged(Span.of_seconds(word.start, word.end) for word in own) for own in words))
    return Transcript(
        recording.name, as_segments([voice.name for voice in voices], words, turns), None, recording.seconds
    )
