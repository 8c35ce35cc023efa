"""Many recordings into one folder: models load once, a bad file stops nothing, and finished work is skipped."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from talkover.batch.folder import OutputFolder
from talkover.batch.order import Order
from talkover.batch.sources import Source
from talkover.errors import TalkoverError
from talkover.progress import Progress, silent


@dataclass(frozen=True)
class Outcome:
    source: Source
    paths: Sequence[Path] = ()
    skipped: bool = False  # it was finished already
    error: str | None = None


@dataclass(frozen=True)
class Cluster:
    address: str  # local, auto, or that of a Ray cluster
    workers: int = 1  # on each machine


def run_batch(
    sources: Sequence[Source], order: Order, folder: Path, cluster: Cluster | None = None, progress: Progress = silent
) -> Iterator[Outcome]:
    """An outcome for each recording, as it is known. What would fail for every recording is raised instead."""
    with ExitStack() as stack:
        output = stack.enter_context(closing(OutputFolder(folder, order)))
        jobs = []
        for job in output.plan(sources):
            if job.error or not job.formats:
                yield Outcome(job.source, output.paths_of(job), not job.error, job.error)
            else:
                jobs.append(job)
        if cluster and jobs:
            from talkover.batch.cluster import work_on_ray

            results = work_on_ray(jobs, order, cluster.address, cluster.workers, progress)
        else:
            results = ((job, order.fulfil(job.source.path, job.session_id, job.formats, progress)) for job in jobs)
        for job, pieces in stack.enter_context(closing(results)):
            yield attempt(job.source, partial(output.publish, job, pieces), len(sources))


def attempt(source: Source, work: Callable[[], Sequence[Path]], batch_size: int) -> Outcome:
    try:
        return Outcome(source, work())
    except TalkoverError as error:
        return Outcome(source, error=source.blame(error))
    except Exception as error:  # one file's crash, or its running out of memory, must not cost the rest
        if batch_size == 1 or isinstance(error, BrokenPipeError):
            raise
        return Outcome(source, error=f"{source.label}: {type(error).__name__}: {error}")
