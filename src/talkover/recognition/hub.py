"""Download files from the Hugging Face hub, reporting to talkover's progress hook."""

import io
from pathlib import Path
from typing import Any

from huggingface_hub import constants, snapshot_download
from huggingface_hub.utils import logging, tqdm

from talkover.errors import TalkoverError
from talkover.progress import Progress

LONGEST_WAIT = 86_400  # seconds; a timeout of a month or more, set to mean "never", overflows as the client connects


def download(name: str, patterns: list[str], progress: Progress) -> Path:
    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            if self.unit == "B" and self.total:
                progress(f"Downloading {name}", self.n, self.total)

    logging.set_verbosity_error()  # it nags for a token, which no public model needs
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, LONGEST_WAIT)
    try:
        return Path(snapshot_download(name, allow_patterns=patterns, tqdm_class=Bar))
    except Exception as error:  # the client raises its own errors, and those of whichever HTTP library it uses
        reason = str(error).strip().partition("\n")[0][:160]
        raise TalkoverError(
            f"--model {name}: cannot download it; check the name and the connection ({reason})"
        ) from error
