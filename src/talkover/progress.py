"""The one hook through which every stage reports."""

from collections.abc import Callable, Collection, Iterator

# Called with a stage's name, the work done and the work in all. An exception raised in it stops the run.
type Progress = Callable[[str, float, float], None]


def silent(stage: str, done: float, total: float) -> None:
    """Report nothing."""


def tracked[T](items: Collection[T], stage: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    if items:
        progress(stage, len(items), len(items))
