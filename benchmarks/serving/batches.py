"""A batch against separate runs, and a batch on Ray that loses a worker."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.serving.example import TALKOVER, VOICES, clips, contents, talkover


def batch(files: int = 20, model: str = "tiny", adapt: bool = False) -> None:
    """Processor time of short files in one batch, and in a run each."""
    options = ["--model", model, "--adapt" if adapt else "--no-adapt", "--format=json", "--quiet"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = clips(folder / "in", files)
        talkover("transcribe", paths[0], "--model", model, "--no-adapt")  # so that no timed run fetches the model
        together = talkover("transcribe", folder / "in", *options, "-o", folder / "batch")
        again = talkover("transcribe", folder / "in", *options, "-o", folder / "batch")
        apart = sum(talkover("transcribe", path, *options, "-o", folder / "apart") for path in paths)
        print(
            f"{files} runs: {apart:.1f} s; one batch: {together:.1f} s ({together / apart:.0%}); rerun: {again:.1f} s"
        )
        print("Equal files:", contents(folder / "batch") == contents(folder / "apart"))


def ray(files: int = 8, workers: int = 2) -> None:
    """Kill a worker of a local cluster in mid-batch, and compare every file with a local run's."""
    options = [*VOICES, "--model=tiny", "--no-adapt", "--format=all"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clips(folder / "in", files)
        talkover("transcribe", folder / "in", *options, "-o", folder / "local")
        run = with_a_worker_killed([folder / "in", *options, "--ray-workers", workers], folder / "ray")
        local, remote = contents(folder / "local"), contents(folder / "ray")
    print(run.messages, end="")
    print(f"Exit status {run.status}; {sum(remote.get(name) == local[name] for name in local)} of {len(local)} equal")
    print(f"Listened on {', '.join(sorted(run.addresses))}; {run.survivors} processes left")


@dataclass(frozen=True)
class RayRun:
    status: int
    messages: str
    addresses: set[str]  # on which any of its processes listened
    survivors: int


def with_a_worker_killed(arguments: Sequence[object], output: Path) -> RayRun:
    """The kill falls on a worker at work, once the first file is written."""
    command = [*TALKOVER, "transcribe", *map(str, arguments), "--ray=local", "-o", str(output)]
    family: set[psutil.Process] = set()
    addresses, killed = set[str](), False
    with (
        tempfile.TemporaryFile("w+") as messages,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages) as run,
    ):
        while run.poll() is None:
            time.sleep(0.2)
            with suppress(psutil.NoSuchProcess):
                driver = psutil.Process(run.pid)
                family |= {driver, *(children := driver.children(recursive=True))}
                if killed or not any(output.glob("[!.]*")):
                    continue
                for worker in [one for one in children if " ".join(one.cmdline()).startswith("ray::Worker.work")][:1]:
                    sockets = [socket for one in (driver, *children) for socket in one.net_connections()]
                    addresses = {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN}
                    worker.kill()
                    killed = True
        messages.seek(0)
        _, alive = psutil.wait_procs(family, timeout=10)
        survivors = [one for one in alive if one.status() != psutil.STATUS_ZOMBIE]
        return RayRun(run.returncode, messages.read(), addresses, len(survivors))
