"""Messages and progress, both on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich import progress as rich


def tell(message: str) -> None:
    print("talkover:", *message.splitlines(), file=sys.stderr)


class Bar:
    """A progress hook that draws the stage at hand and, in a batch, how many recordings are through."""

    def __init__(self, display: rich.Progress, recordings: int) -> None:
        self.display, self.stage = display, "Reading"
        self.batch = display.add_task(f"{recordings} recordings", total=recordings, visible=recordings > 1)
        self.task = display.add_task(self.stage, total=None)

    def __call__(self, stage: str, done: float, total: float) -> None:
        if stage != self.stage:
            self.stage = stage
            self.display.reset(self.task, description=stage)
        self.display.update(self.task, completed=done, total=total)

    def count_one(self) -> None:
        self.display.advance(self.batch)

    def print(self, text: str) -> None:
        """To standard output, with the bars out of the way."""
        drawn = self.display.live.is_started
        if drawn:
            self.display.stop()
        print(text, end="", flush=True)
        if drawn:
            # On starting again, Rich erases as many lines as it last drew.
            self.display.console.line(sum(task.visible for task in self.display.tasks) - 1)
            self.display.start()


@contextmanager
def progress_bar(quiet: bool, recordings: int = 1) -> Iterator[Bar]:
    """Where standard error is no terminal, nothing is drawn."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    name = rich.TextColumn("{task.description}", markup=False)
    columns = (rich.SpinnerColumn(), name, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn())
    display = rich.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    if quiet or not console.is_terminal:
        yield Bar(display, recordings)
        return
    with display:
        yield Bar(display, recordings)
