"""talkover convert."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from talkover.cli.options import Formats, OutputDir, formats_for
from talkover.errors import TalkoverError
from talkover.files import refuse_to_overwrite, write_text
from talkover.formats import read_transcript, render, render_files
from talkover.formats.names import as_on_disk, in_file_names
from talkover.transcript import Transcript

if TYPE_CHECKING:
    from talkover.formats.page.sound import Sound


def convert(
    *transcripts: Annotated[Path, Parameter(name="TRANSCRIPT", allow_leading_hyphen=False)],
    format: Formats = ("txt",),
    output_dir: OutputDir = None,
    audio: Path | None = None,
    separated: Path | None = None,
) -> None:
    """Write a saved transcript in other formats, without transcribing again.

    Parameters
    ----------
    transcripts
        JSON from talkover, WhisperX or OpenAI's service, or STM or RTTM.
    output_dir
        Write DIR/STEM.FORMAT in place of standard output.
    audio
        For html: the recording, so that the page can play it.
    separated
        For html: the folder that talkover separate wrote for the recording, so that the page can play one voice.
    """
    formats = formats_for(format, output_dir)
    if not transcripts:
        raise TalkoverError("name a transcript to convert")
    if len(transcripts) > 1 and (output_dir is None or audio):
        raise TalkoverError("--audio goes with one transcript" if audio else "several transcripts need --output-dir")
    if (audio and "html" not in formats) or (separated and not audio):
        raise TalkoverError("--audio goes with --format html, and --separated with --audio")
    read = {path: read_transcript(path) for path in transcripts}
    first = read[transcripts[0]]
    sound = _sound(first, audio, separated) if audio else None
    if output_dir is None:
        print(render(first, formats[0], sound), end="")
        return
    files = [
        (output_dir / f"{path.stem}{suffix}", text)
        for path, transcript in read.items()
        for name in formats
        for suffix, text in render_files(transcript, name, sound).items()
    ]
    refuse_to_overwrite((path for path, _ in files), [*transcripts, *filter(None, [audio])])
    for name, times in Counter(as_on_disk(path.name) for path, _ in files).items():
        if times > 1:
            raise TalkoverError(f"two transcripts would both become {name}; convert them into different folders")
    for path, text in files:
        write_text(path, text)
        print(path)


def _sound(transcript: Transcript, audio: Path, separated: Path | None) -> Sound:
    from talkover.audio.recording import Recording
    from talkover.formats.page.sound import Sound

    recording = Recording.open(audio, accept_cut_off=True)
    if (end := max((segment.end for segment in transcript.segments), default=0)) > recording.seconds + 1:
        raise TalkoverError(
            f"the transcript runs to {end:.0f} s and the recording to {recording.seconds:.0f} s; they do not match"
        )
    if separated is None:
        return Sound(recording.mono)
    parts = in_file_names(transcript.speakers)
    paths = {speaker: separated / f"{transcript.session_id}.{part}.flac" for speaker, part in parts.items()}
    return Sound(recording.mono, {speaker: Recording.open(path).mono for speaker, path in paths.items()})
