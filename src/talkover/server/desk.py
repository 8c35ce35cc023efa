"""The queue. One request is worked on at a time, in a thread, while the others wait with their uploads on disk."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from talkover.progress import Progress
from talkover.server.refusal import Refusal


class Abandoned(Exception):
    """Stops work that nobody is waiting for."""


class Desk:
    def __init__(self, places: int) -> None:
        self.places, self.taken = places, 0
        self._turn = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1)

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.taken >= self.places:
            raise Refusal(429, f"the queue of {self.places} is full; try again shortly", code="queue_full")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run[T](self, work: Callable[[Progress], T], progress: Progress) -> T:
        """`progress` is called on the event loop. Cancelling stops the work at its next report."""
        loop, abandoned = asyncio.get_running_loop(), threading.Event()

        def report(stage: str, done: float, total: float) -> None:
            if abandoned.is_set():
                raise Abandoned
            loop.call_soon_threadsafe(progress, stage, done, total)

        try:
            async with self._turn:
                return await loop.run_in_executor(self._thread, work, report)
        finally:
            abandoned.set()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
