"""Kill the command at random moments, and check that nothing is lost or half written."""

import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import talkover
from benchmarks.serving.example import INTERVIEW, SAMPLES, TALKOVER, contents
from talkover.audio import RATE
from talkover.audio.read import read_audio


def main(kills: int = 20, seed: int = 0) -> None:
    """Half of the kills fall on enroll --replace, and half on transcribe, which is then run to its end."""
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(TALKOVER_VOICES=str(folder / "voices"), TALKOVER_FITTED=str(folder / "unkilled"))
        talkover.enroll("guest", SAMPLES["guest"])
        print(f"enroll: the voice was whole after {_enrolling(kills // 2, rng)} of {kills // 2} kills")

        talkover.enroll("host", SAMPLES["host"], replace=True)
        command = ["transcribe", INTERVIEW, "--model=tiny", "--tune=steps=3", "--format=json,srt,txt", "-o"]
        seconds, wanted, whole = _run([*command, folder / "plain"]), contents(folder / "plain"), 0
        os.environ["TALKOVER_FITTED"] = str(folder / "killed")
        for _ in range(kills // 2):
            while not _killed([*command, folder / "out"], rng.uniform(0.1, 1) * seconds):
                assert contents(folder / "out") == wanted, "a resumed run gave other files"
                shutil.rmtree(folder / "out")
            found = contents(folder / "out") if (folder / "out").exists() else {}
            whole += all(found[name] == wanted[name] for name in found if not name.startswith("."))
        _run([*command, folder / "out"])
        print(f"transcribe: no output was half written after {whole} of {kills // 2} kills")
        print("The last run's files equal those of a run that was never killed:", contents(folder / "out") == wanted)


def _enrolling(kills: int, rng: random.Random) -> int:
    """Each run swaps the voice's one sample for another, so it must then hold exactly one of the two."""
    paths = [SAMPLES["host"], INTERVIEW]
    lengths, whole = [len(read_audio(path)) / RATE for path in paths], 0
    seconds = _run(["enroll", "host", paths[0]])
    for n in range(kills):
        while not _killed(["enroll", "host", paths[(n + 1) % 2], "--replace"], rng.uniform(0.5, 1) * seconds):
            pass
        stored = {voice.name: voice.seconds for voice in talkover.list_voices()}
        whole += "guest" in stored and min(abs(stored["host"] - length) for length in lengths) < 0.01
    return whole


def _run(arguments: list[object]) -> float:
    began = time.monotonic()
    _killed(arguments, None)
    return time.monotonic() - began


def _killed(arguments: list[object], after: float | None) -> bool:
    """False if the command finished first."""
    try:
        subprocess.run([*TALKOVER, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, timeout=after)
    except subprocess.TimeoutExpired:
        return True
    return False
