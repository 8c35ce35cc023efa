"""One self-contained page to listen on. The transcript is plain HTML, and the scripts read it from there."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader

from talkover.formats.page.layout import blocks_of, overlaps_of
from talkover.formats.page.sound import LEVELS_A_SECOND, Sound
from talkover.formats.text import clock
from talkover.formats.timing import length_of, milliseconds, timed_words
from talkover.transcript import Transcript

DOUBTFUL = 0.5  # a word with less confidence is marked
COLOURS = 8  # in theme.css
SCRIPTS = ["model.js", "player.js", "timeline.js", "reader.js", "search.js", "save.js", "main.js"]
CHUNK_BYTES = 3 << 20  # browsers limit the length of a string, so audio comes in pieces


def to_page(transcript: Transcript, sound: Sound | None = None) -> str:
    """Without sound, the page is for reading only."""
    speakers, overlaps = transcript.speakers, overlaps_of(transcript.segments)
    talk = dict.fromkeys(speakers, 0.0)
    for segment in transcript.segments:
        talk[segment.speaker] += segment.end - segment.start
    lanes = [
        {
            "name": name,
            "share": round(100 * talk[name] / (sum(talk.values()) or 1)),
            "levels": _base64(sound.levels(name)) if sound else "",
            "solo": bool(sound and name in sound.voices),
        }
        for name in speakers
    ]
    tracks = {"all": None} | {str(n): name for n, name in enumerate(speakers) if lanes[n]["solo"]}
    return (
        _templates()
        .get_template("page.html")
        .render(
            transcript=transcript,
            seconds=max(length_of(transcript), sound.seconds if sound else 0),
            lanes=lanes,
            number_of={name: n for n, name in enumerate(speakers)},
            blocks=blocks_of(transcript.segments),
            overlaps=overlaps,
            overlap_seconds=sum(end - start for start, end in overlaps),
            audio={key: _chunks(sound.encoded(name)) for key, name in tracks.items()} if sound else {},
            style=asset("theme.css") + asset("page.css"),
            script=script(),
            policy=f"default-src 'none'; script-src {allowed(script())}; style-src 'unsafe-inline'; "
            "img-src data:; media-src blob:",
        )
    )


def asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def script() -> str:
    return "".join(map(asset, SCRIPTS))


def allowed(script: str) -> str:
    """How a content security policy names one inline script."""
    return f"'sha256-{_base64(hashlib.sha256(script.encode()).digest())}'"


@cache
def _templates() -> Environment:
    templates = Environment(loader=PackageLoader(__name__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"ms": milliseconds, "words": timed_words, "clock": lambda seconds: clock(int(seconds))[:-2]}
    templates.globals |= {"DOUBTFUL": DOUBTFUL, "COLOURS": COLOURS, "LEVELS_A_SECOND": LEVELS_A_SECOND}
    return templates


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _chunks(data: bytes) -> list[str]:
    return [_base64(data[at : at + CHUNK_BYTES]) for at in range(0, len(data), CHUNK_BYTES)]
