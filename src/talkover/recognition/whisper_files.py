"""Find a Whisper model by name or folder, and convert it once if it is in Transformers form."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from talkover.errors import TalkoverError
from talkover.files import models_folder, write_text
from talkover.progress import Progress

SIZES = re.compile(r"(tiny|base|small|medium)(\.en)?|large(-v2|-v3|-v3-turbo)?")
SMALL_FILES = ["*.json", "merges.txt", "vocabulary.txt"]
WEIGHTS = ["model.bin", "model.safetensors", "model-*-of-*.safetensors", "pytorch_model.bin"]  # best first
RECEIPT = "talkover.json"


def whisper_folder(model: str, progress: Progress) -> Path:
    """A folder in CTranslate2 form. The network is touched only if the model is not in the cache."""
    local = Path(model).expanduser()
    if (local / "config.json").is_file():
        if (local / "model.bin").is_file():
            return local
        stamps = [(str(path), path.stat().st_mtime_ns) for path in sorted(local.resolve().iterdir())]
        return _cached(f"folder--{hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]}", local, progress)
    name = hub_name(model)
    if local.is_dir() and name == model:
        raise TalkoverError(f"--model {model}: this folder has no config.json, so it holds no Whisper model")
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise TalkoverError(
            f"--model {model}: not a folder, a size such as small, or a hub name such as openai/whisper-small"
        )
    return _cached(name.replace("/", "--"), name, progress)


def hub_name(model: str) -> str:
    size = {"turbo": "large-v3-turbo", "large": "large-v3"}.get(model, model)
    return f"openai/whisper-{size}" if SIZES.fullmatch(size) else model


def _cached(key: str, source: Path | str, progress: Progress) -> Path:
    folder = models_folder() / key
    if _is_whole(folder):
        return folder
    models_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(models_folder() / f"{key}.lock"):
        if not _is_whole(folder):
            shutil.rmtree(folder, ignore_errors=True)
            files = source if isinstance(source, Path) else _download(source, progress)
            progress("Preparing the recogniser", 0, 1)
            if (files / "model.bin").exists():
                shutil.copytree(files, folder)
            else:
                _convert(files, folder, str(source))
            write_text(folder / RECEIPT, json.dumps(_sizes(folder)))
            progress("Preparing the recogniser", 1, 1)
    return folder


def _sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.iterdir() if path.name != RECEIPT and path.name[0] != "."}


def _is_whole(folder: Path) -> bool:
    """The receipt is written last, so a folder that a kill or a full disk cut short is never trusted."""
    try:
        return json.loads((folder / RECEIPT).read_bytes()).items() <= _sizes(folder).items()
    except OSError, ValueError:
        return False


def _download(name: str, progress: Progress) -> Path:
    from talkover.recognition.hub import download  # the hub's client is slow to import

    for weights in WEIGHTS:
        folder = download(name, [*SMALL_FILES, weights], progress)
        if any(folder.glob(weights)):
            return folder
    raise TalkoverError(f"--model {name}: it holds no weights in Transformers or CTranslate2 form")


def _convert(source: Path, folder: Path, label: str) -> None:
    """In a process of its own, which hands back the memory that Transformers takes."""
    command = [sys.executable, "-P", "-m", "talkover.recognition.whisper_convert", str(source), str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        shutil.rmtree(folder, ignore_errors=True)
        reason = done.stderr.strip().splitlines()[-1:] or ["the conversion was killed"]
        raise TalkoverError(f"--model {label}: cannot convert it: {reason[0]}")
