"""The example, and the command line to run on it."""

import resource
import subprocess
import sys
from pathlib import Path

from talkover.audio import RATE
from talkover.audio.read import read_audio
from talkover.audio.write import write_flac

ROOT = Path(__file__).parents[2]
INTERVIEW = ROOT / "examples/interview.opus"
SAMPLES = {name: ROOT / f"examples/{name}.opus" for name in ("host", "guest")}
VOICES = [f"--voice={name}={path}" for name, path in SAMPLES.items()]
TALKOVER = [sys.executable, "-m", "talkover"]


def clips(folder: Path, count: int, seconds: float = 6) -> list[Path]:
    """Different stretches of the interview."""
    samples, length = read_audio(INTERVIEW), round(seconds * RATE)
    folder.mkdir(parents=True)
    paths = [folder / f"clip{n:02}.flac" for n in range(count)]
    for n, path in enumerate(paths):
        start = (len(samples) - length) * n // count
        with path.open("wb") as file:
            write_flac(file, [samples[start : start + length]])
    return paths


def talkover(*arguments: object) -> float:
    """Run the command, and return the processor time that it took."""

    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    subprocess.run([*TALKOVER, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return spent() - before


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
