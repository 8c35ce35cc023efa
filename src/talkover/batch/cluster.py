"""A batch on Ray. Recordings travel to the workers and files travel back, so the machines need no shared disk."""

import io
import logging
import os
import secrets
import shutil
import tempfile
import warnings
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from talkover.batch.folder import Job
from talkover.batch.order import Order, Piece
from talkover.errors import TalkoverError, TalkoverWarning
from talkover.progress import Progress, silent

TRIES = 3  # for each recording whose worker dies, and for each worker that dies as it starts


@dataclass
class Reply:
    files: list[tuple[str, str, bytes]] = field(default_factory=list)  # format, suffix and content
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


class Worker:
    """The actor. Its process keeps the models loaded from one recording to the next."""

    def __init__(self, name: str, order: Order, stored: dict[str, bytes], setting_files: dict[str, bytes]) -> None:
        # Voices, and models fitted to them, stay only for the batch. A successor clears what a killed worker left.
        self.folder = Path(tempfile.gettempdir(), name)
        self.clear()
        self.folder.mkdir(0o700)
        os.environ.update(TALKOVER_VOICES=str(self.folder), TALKOVER_FITTED=str(self.folder / "fitted"))
        for file, content in stored.items():
            (self.folder / file).write_bytes(content)
        paths: dict[str, Any] = {key: self.folder / f"{key}{path.suffix}" for key, path in order.setting_files.items()}
        for key, path in paths.items():
            path.write_bytes(setting_files[key])
        self.order = replace(order, settings=replace(order.settings, **paths))

    def ready(self) -> None:
        """Returns once the actor has found a machine and started."""

    def work(self, audio: bytes, label: str, session_id: str, formats: Sequence[str]) -> Reply:
        reply, source = Reply(), io.BytesIO(audio)
        source.name = label
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", TalkoverWarning)
            try:
                for piece in self.order.fulfil(source, session_id, formats, silent):
                    piece.write(file := io.BytesIO())
                    reply.files.append((piece.format, piece.suffix, file.getvalue()))
            except TalkoverError as error:
                reply.error = str(error)
        reply.warnings = [str(one.message) for one in caught if one.category is TalkoverWarning]
        return reply

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


@dataclass(eq=False)
class Seat:
    """The place of one worker, which a new actor takes when the last has died."""

    name: str
    resources: dict[str, float]
    actor: Any = None
    job: Job | None = None
    failed_starts: int = 0


def work_on_ray(
    jobs: Sequence[Job], order: Order, address: str, workers: int, progress: Progress
) -> Generator[tuple[Job, Iterator[Piece]]]:
    """Each job with its pieces, in the order that they finish."""
    with _connected(address) as ray:
        stored = {path.name: path.read_bytes() for path in order.stored_files}
        setting_files = {key: path.read_bytes() for key, path in order.setting_files.items()}
        luggage = [ray.put(one) for one in (order, stored, setting_files)]
        waiting, deaths, done = deque(jobs), Counter[Job](), 0
        seats, idle = _seats(ray.nodes(), workers, order.settings.device)[: len(jobs)], list[Seat]()
        calls: dict[Any, Seat] = {}

        def fill(seat: Seat) -> None:
            seat.actor = ray.remote(Worker).options(**seat.resources).remote(seat.name, *luggage)
            calls[seat.actor.ready.remote()] = seat

        try:
            for seat in seats:
                fill(seat)
            while done < len(jobs):
                progress("Working on the cluster", done, len(jobs))
                if idle and waiting:
                    job = waiting.popleft()
                    try:
                        audio = job.source.path.read_bytes()
                    except OSError as error:
                        done += 1
                        yield job, _pieces(Reply(error=error.strerror))
                        continue
                    seat = idle.pop()
                    seat.job = job
                    calls[seat.actor.work.remote(audio, job.source.label, job.session_id, job.formats)] = seat
                    continue
                (call,), _ = ray.wait(list(calls))
                seat = calls.pop(call)
                held, seat.job = seat.job, None
                try:
                    reply = ray.get(call)
                    idle.append(seat)
                    seat.failed_starts = 0
                except ray.exceptions.RayError as error:
                    reply = _after_failure(seat, held, deaths, str(error).strip().splitlines()[-1][:200])
                    ray.kill(seat.actor)
                    fill(seat)
                    if held and not reply:
                        waiting.appendleft(held)
                if held and reply:
                    done += 1
                    yield held, _pieces(reply)
        finally:
            with suppress(ray.exceptions.RayError):
                ray.get(
                    [seat.actor.clear.remote() for seat in seats if seat.actor and seat not in calls.values()],
                    timeout=10,
                )
            for seat in seats:  # for workers on this machine that were stopped in mid-work
                shutil.rmtree(Path(tempfile.gettempdir(), seat.name), ignore_errors=True)


def _after_failure(seat: Seat, job: Job | None, deaths: Counter[Job], reason: str) -> Reply | None:
    """The reply for a job that is given up; none for one that gets another try."""
    if job is None:
        seat.failed_starts += 1
        if seat.failed_starts == TRIES:
            raise TalkoverError(f"--ray: a worker cannot start; is talkover installed on every machine? ({reason})")
        return None
    deaths[job] += 1
    if deaths[job] == TRIES:
        return Reply(error=f"its worker failed {TRIES} times ({reason})")
    warnings.warn(f"{job.source.label}: its worker failed; trying again", TalkoverWarning, 1)
    return None


def _pieces(reply: Reply) -> Iterator[Piece]:
    for message in reply.warnings:
        warnings.warn(message, TalkoverWarning, 1)
    yield from (Piece.of(*file) for file in reply.files)
    if reply.error:
        raise TalkoverError(reply.error)


def _seats(nodes: Sequence[dict[str, Any]], workers: int, device: str) -> list[Seat]:
    """Each machine's processors and GPUs, shared among its workers. Ray takes fractions only below one."""
    batch, shares = secrets.token_hex(8), []
    for resources in (node["Resources"] for node in nodes if node["Alive"]):
        cpus, gpus = resources.get("CPU", 0), 0 if device == "cpu" else resources.get("GPU", 0)
        if cpus and (gpus or device != "cuda"):
            cpu, gpu = (total // workers or (total and 1 / -(-workers // total)) for total in (cpus, gpus))
            shares += [{"num_cpus": cpu, "num_gpus": min(gpu, 1)}] * workers
    if not shares:
        raise TalkoverError(f"--ray: no machine in the cluster has a {'GPU' if device == 'cuda' else 'CPU'} to offer")
    return [Seat(f"talkover-{batch}-{number}", share) for number, share in enumerate(shares)]


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """A cluster that is started here listens on loopback only, wants a token, and reports to nobody."""
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            os.environ.update(
                RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32)
            )
        try:
            import ray
        except ImportError as error:
            raise TalkoverError("--ray needs Ray: install talkover with its ray extra") from error
        if address == "local":
            # Without a dashboard, all that this server does is usage statistics. It asks the clouds' metadata
            # addresses where it is running even when they are turned off, and has no switch.
            stack.enter_context(patch("ray._private.node.Node.start_api_server"))
            stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            options["include_dashboard"] = False
        stack.callback(ray.shutdown)
        try:
            ray.init(address, **options)
        except Exception as error:  # Ray raises the base class itself when a node does not start
            raise TalkoverError(f"--ray {address}: {str(error).strip().splitlines()[0]}") from error
        yield ray
