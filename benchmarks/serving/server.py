"""The real server under the official client: its words against the command line's, and a crowd of clients."""

import base64
import json
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import Any

import psutil
from openai import OpenAI, RateLimitError

from benchmarks.serving.example import INTERVIEW, SAMPLES, TALKOVER, VOICES, clips, talkover

OPTIONS = ["--model=tiny", "--no-adapt"]
type Line = tuple[float, float, str]


def main(clients: int = 20, rounds: int = 3) -> None:
    """Each client sends a clip of its own, so that an answer meant for another would show."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = clips(folder / "in", clients)
        talkover("transcribe", folder / "in", *OPTIONS, "--format=json", "-o", folder)
        talkover("transcribe", INTERVIEW, *VOICES, *OPTIONS, "--format=json", "-o", folder)
        with _server() as (url, process), OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0) as client:
            references = [
                f"data:audio/ogg;base64,{base64.b64encode(one.read_bytes()).decode()}" for one in SAMPLES.values()
            ]
            lines = _ask(client, INTERVIEW, known_speaker_names=list(SAMPLES), known_speaker_references=references)
            overlaps = sum(later[0] < earlier[1] for earlier, later in combinations(lines, 2))
            print(f"Equal to the command line: {lines == _saved(folder, INTERVIEW)}; {overlaps} overlapping pairs")

            def verdict(path: Path) -> str:
                try:
                    return "right" if _ask(client, path) == _saved(folder, path) else "wrong"
                except RateLimitError:
                    return "429"

            for _ in range(rounds):
                with ThreadPoolExecutor(clients) as pool:
                    verdicts, waits, memory = [pool.submit(verdict, path) for path in paths], [], []
                    while not all(one.done() for one in verdicts):
                        start = time.monotonic()
                        assert client.get(f"{url}/health", cast_to=object)
                        waits.append(time.monotonic() - start)
                        memory.append(process.memory_info().rss)
                        time.sleep(0.1)
                print(
                    f"{dict(Counter(one.result() for one in verdicts))}; at most {max(memory) / 1e6:.0f} MB;",
                    f"{len(waits)} health checks answered, the slowest in {max(waits):.2f} s",
                )


@contextmanager
def _server() -> Iterator[tuple[str, psutil.Process]]:
    with subprocess.Popen([*TALKOVER, "serve", "--port=0", *OPTIONS], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            yield process.stderr.readline().partition("listening on ")[2].strip(), psutil.Process(process.pid)
        finally:
            process.send_signal(signal.SIGINT)
            print(process.stderr.read(), end="")


def _ask(client: OpenAI, path: Path, **fields: Any) -> list[Line]:
    answer: Any = client.audio.transcriptions.create(
        file=path, model="gpt-4o-transcribe-diarize", response_format="diarized_json", **fields
    )
    return [(one.start, one.end, one.text) for one in answer.segments]


def _saved(folder: Path, recording: Path) -> list[Line]:
    rows = json.loads((folder / f"{recording.stem}.json").read_bytes())
    return [(row["start_time"], row["end_time"], row["words"]) for row in rows]
