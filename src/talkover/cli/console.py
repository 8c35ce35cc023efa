"""Messages and progress, both on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from talkover.progress import Progress, silent


def tell(message: str) -> None:
    print("talkover:", *message.splitlines(), file=sys.stderr)


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Progress]:
    """One bar for the stage at hand. Where standard error is no terminal, nothing is drawn."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    if quiet or not console.is_terminal:
        yield silent
        return
    name = rich.TextColumn("{task.description}", markup=False)
    columns = (rich.SpinnerColumn(), name, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeRemainingColumn())
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Reading", total=None)

        def show(stage: str, done: float, total: float) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage)
            bar.update(task, completed=done, total=total)

        yield show
