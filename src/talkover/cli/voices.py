"""talkover enroll and talkover voices."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

import talkover
from talkover.errors import TalkoverError

if TYPE_CHECKING:
    from talkover.voices.store import StoredVoice

app = App(name="voices", help="List or remove stored voices.")


def enroll(
    name: str,
    /,
    *samples: Path,
    transcript: Path | None = None,
    speaker: str | None = None,
    replace: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Keep a voice for later. A name that is already stored gains the new samples.

    Parameters
    ----------
    name
        What to call the person.
    samples
        Files or folders in which only they speak or, with --transcript, one recording of a conversation.
    transcript
        The recording's transcript, as JSON.
    speaker
        The person's label in that transcript, such as "Speaker 2".
    replace
        Drop the samples that the name already has.
    """
    if transcript is None and speaker is None:
        stored = talkover.enroll(name, *samples, replace=replace)
    elif transcript and speaker and len(samples) == 1:
        stored = talkover.enroll_speaker(name, samples[0], transcript, speaker, replace=replace)
    else:
        raise TalkoverError("to enrol from a conversation, give one recording, its --transcript and a --speaker")
    print(_described(stored))


@app.command(name="list")
def list_voices() -> None:
    """Show each stored voice."""
    for voice in talkover.list_voices():
        print(_described(voice))


@app.command
def remove(name: str, /) -> None:
    """Delete a voice, and every model that was fitted to it."""
    talkover.remove_voice(name)


def _described(voice: StoredVoice) -> str:
    minutes, seconds = divmod(round(voice.seconds), 60)
    clips = f"{voice.clips} clip{'s' * (voice.clips != 1)}"
    return f"{voice.name}\t{minutes}:{seconds:02} in {clips}, {voice.clips_with_words} with words"
