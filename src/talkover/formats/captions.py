"""SubRip, WebVTT and Advanced SubStation. Each speaker has cues of their own, which overlap when the voices do."""

import html
import re
from collections.abc import Iterable

from pysubs2 import Color, SSAEvent, SSAFile, SSAStyle

from talkover.errors import TalkoverError
from talkover.formats.cues import cues_of
from talkover.transcript import Transcript

# SubRip has no escapes. An invisible word joiner breaks up whatever a player would take for a tag, an override,
# an entity, an arrow or a time stamp, and the text looks the same.
JOINER = "\u2060"
SRT_MARKUP = re.compile(r"[<\\]|&(?=#?\w+;)|--(?=>)|\d:(?=\d\d?:\d\d?[,.]\d)")
BRACES = str.maketrans("{}", "｛｝")  # players hide what is between braces, and agree on no escape for them
ASS_COLOURS = [(255, 255, 255), (255, 255, 0), (0, 255, 255), (0, 255, 0), (255, 170, 255), (255, 190, 120)]
ASS_HOURS = 10


def to_srt(transcript: Transcript) -> str:
    cues = cues_of(
        transcript, labelled=True, escape=lambda text: SRT_MARKUP.sub(rf"\g<0>{JOINER}", text).translate(BRACES)
    )
    events = (SSAEvent(cue.start, cue.end, "\n".join(cue.lines)) for cue in cues)
    return _file(events).to_string("srt", keep_ssa_tags=True)


def to_vtt(transcript: Transcript) -> str:
    def escaped(text: str) -> str:
        return html.escape(text, quote=False).replace("\\", "&#92;")  # pysubs2 would act on a backslash

    events = (
        SSAEvent(cue.start, cue.end, f"<v {escaped(cue.speaker)}>" + "\n".join(map(escaped, cue.lines)))
        for cue in cues_of(transcript, labelled=False)
    )
    return _file(events).to_string("vtt", keep_ssa_tags=True)


def to_ass(transcript: Transcript) -> str:
    cues = cues_of(transcript, labelled=True, escape=lambda text: text.translate(BRACES).replace("\\", f"\\{JOINER}"))
    if any(cue.end >= ASS_HOURS * 3_600_000 for cue in cues):
        raise TalkoverError(f"ass cannot hold times past {ASS_HOURS} hours; use srt or vtt")
    styles = {speaker: f"Voice {number}" for number, speaker in enumerate(transcript.speakers, 1)}
    file = _file(
        SSAEvent(
            cue.start, cue.end, r"\N".join(cue.lines), style=styles[cue.speaker], name=cue.speaker.replace(",", "，")
        )
        for cue in cues
    )
    file.info |= {"PlayResX": "1920", "PlayResY": "1080"}
    for number, style in enumerate(styles.values()):
        colour = Color(*ASS_COLOURS[number % len(ASS_COLOURS)])
        file.styles[style] = SSAStyle(fontsize=56, primarycolor=colour, outline=3, shadow=0, marginv=50)
    return file.to_string("ass")


def _file(events: Iterable[SSAEvent]) -> SSAFile:
    file = SSAFile()
    file.extend(events)
    return file
