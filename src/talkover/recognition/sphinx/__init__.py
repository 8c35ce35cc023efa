"""--model sphinx: pocketsphinx with its bundled US English model, adapted to each voice whose words are known."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from talkover.errors import TalkoverError
from talkover.progress import Progress
from talkover.settings import Settings

if TYPE_CHECKING:
    from talkover.recognition.sphinx.recogniser import Sphinx


def load(settings: Settings, progress: Progress) -> Sphinx:
    if not find_spec("pocketsphinx"):
        raise TalkoverError("--model sphinx needs an extra: pip install 'talkover[sphinx]'")
    if settings.language and settings.language.lower().replace("_", "-").partition("-")[0] != "en":
        raise TalkoverError(f"--language {settings.language}: sphinx takes only en")
    if settings.initial_prompt:
        raise TalkoverError("--initial-prompt goes with a Whisper model, not with sphinx")
    from talkover.recognition.sphinx.recogniser import Sphinx

    return Sphinx(settings.adapt, progress)
