"""talkover transcribe and talkover separate."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from talkover.cli.console import Bar, progress_bar, tell
from talkover.cli.options import Flag, Formats, OutputDir, Repeated, formats_for
from talkover.errors import TalkoverError
from talkover.settings import Settings

if TYPE_CHECKING:
    from talkover.batch import Cluster, Outcome
    from talkover.batch.order import Order
    from talkover.batch.sources import Source

Recordings = Annotated[Path, Parameter(name="RECORDING", allow_leading_hyphen=False)]
Chosen = Annotated[Settings, Parameter(name="*")]
DEFAULTS = Settings()


def transcribe(
    *recordings: Recordings,
    voice: Repeated = (),
    format: Formats = ("txt",),
    output_dir: OutputDir = None,
    settings: Chosen = DEFAULTS,
    ray: str | None = None,
    ray_workers: int = 1,
    quiet: Flag = False,
) -> int:
    """Write down what each person said.

    Parameters
    ----------
    recordings
        Audio or video files, or folders of them; - is standard input.
    voice
        A person who is expected: NAME for a stored voice, or NAME=FILE_OR_FOLDER for a sample. Repeat for each.
    output_dir
        Write DIR/STEM.FORMAT in place of standard output. What is already finished there is skipped.
    ray
        Work on a Ray cluster: local, auto or its address.
    ray_workers
        With --ray, how many workers share each machine.
    quiet
        Show no progress.
    """
    formats = formats_for(format, output_dir)
    if not recordings:
        raise TalkoverError("name a recording to transcribe")
    if ray and output_dir is None:
        raise TalkoverError("--ray needs --output-dir")
    return _run(recordings, voice, formats, output_dir, settings, _cluster(ray, ray_workers), quiet)


def separate(
    *recordings: Recordings,
    voice: Repeated = (),
    output_dir: Annotated[Path, Parameter(alias="-o")] = Path(),
    settings: Chosen = DEFAULTS,
    ray: str | None = None,
    ray_workers: int = 1,
    quiet: Flag = False,
) -> int:
    """Write one audio file for each voice, lined up with the recording.

    Parameters
    ----------
    recordings
        Audio or video files, or folders of them; - is standard input.
    voice
        A person who is expected: NAME for a stored voice, or NAME=FILE_OR_FOLDER for a sample. Repeat for each.
    output_dir
        Where DIR/STEM.SPEAKER.flac goes. What is already finished there is skipped.
    ray
        Work on a Ray cluster: local, auto or its address.
    ray_workers
        With --ray, how many workers share each machine.
    quiet
        Show no progress.
    """
    if not recordings:
        raise TalkoverError("name a recording to separate")
    from talkover.batch.order import VOICES

    return _run(recordings, voice, [VOICES], output_dir, settings, _cluster(ray, ray_workers), quiet)


def _cluster(address: str | None, workers: int) -> Cluster | None:
    if workers < 1 or (workers > 1 and not address):
        raise TalkoverError("--ray-workers goes with --ray, and must be at least 1")
    from talkover.batch import Cluster

    return Cluster(address, workers) if address else None


def _run(
    recordings: Sequence[Path],
    voice: Sequence[str],
    formats: list[str],
    folder: Path | None,
    settings: Settings,
    cluster: Cluster | None,
    quiet: bool,
) -> int:
    from talkover.batch import run_batch
    from talkover.batch.order import Order
    from talkover.batch.sources import open_sources
    from talkover.methods import checked
    from talkover.voices.gather import gather_voices, sample_files

    checked(settings)
    with open_sources(recordings) as sources:
        if folder is None and len(sources) > 1 and formats != ["txt"]:
            raise TalkoverError(f"several recordings as {formats[0]} need --output-dir")
        order = Order(formats, settings, gather_voices(voice), sample_files(voice))
        counts = Counter[str]()
        with progress_bar(quiet, len(sources)) as bar:
            if folder is None:
                outcomes = _printed(sources, order, bar)
            else:
                outcomes = run_batch(sources, order, folder, cluster, bar)
            for outcome in outcomes:
                counts["failed" if outcome.error else "already finished" if outcome.skipped else "done"] += 1
                bar.count_one()
                if outcome.error:
                    tell(outcome.error)
                elif outcome.paths:
                    bar.print("".join(f"{path}\n" for path in outcome.paths))
    if not quiet and (len(sources) > 1 or counts["already finished"]):
        tell(", ".join(f"{count} {state}" for state, count in sorted(counts.items())))
    return 1 if counts["failed"] else 0


def _printed(sources: Sequence[Source], order: Order, bar: Bar) -> Iterator[Outcome]:
    from talkover.batch import attempt

    def show(source: Source) -> list[Path]:
        (piece,) = order.fulfil(source.path, source.path.stem, order.formats, bar)
        piece.write(file := io.BytesIO())
        bar.print(f"==> {source.label} <==\n" * (len(sources) > 1) + file.getvalue().decode())
        return []

    return (attempt(source, partial(show, source), len(sources)) for source in sources)
