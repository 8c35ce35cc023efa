"""Which methods there are, and which settings go with which."""

from talkover.errors import TalkoverError
from talkover.recognition import DECODERS
from talkover.separation import SEPARATORS
from talkover.settings import Settings


def checked(settings: Settings) -> Settings:
    known = [*SEPARATORS, *DECODERS, "none"]
    if settings.method not in known:
        raise TalkoverError(f"--method {settings.method}: there is no such method; choose from {', '.join(known)}")
    if settings.method not in DECODERS and (settings.grammar or settings.pronunciations):
        raise TalkoverError(f"--grammar and --pronunciations go with --method {', '.join(DECODERS)}")
    if settings.method == "none" and settings.tune:
        raise TalkoverError("--method none has no settings to --tune")
    return settings
