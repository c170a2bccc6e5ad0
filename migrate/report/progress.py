"""Progress on standard error: a bar on a terminal, plain lines in a pipe."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from migrate.report.styles import screen
from migrate.report.wording import printable

_COUNTED = re.compile(r"(\d+) of (?:at most )?(\d+)")


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """A line that says "2 of 3" fills the bar that far."""
    console = screen(stderr=True)
    if not console or console.is_dumb_terminal:
        yield lambda line: print(f"torch-migrate: {_sentence(line)}", file=sys.stderr, flush=True)
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False) as bars:

        def tell(line: str) -> None:
            counted = _COUNTED.search(line)
            for task in bars.task_ids:
                bars.remove_task(task)
            done, total = (int(counted[1]) - 1, int(counted[2])) if counted else (0, None)
            bars.add_task(_sentence(line), total=total, completed=done)

        yield tell


def _sentence(line: str) -> str:
    return printable(line[:1].upper() + line[1:])
