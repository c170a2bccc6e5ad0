"""Progress on standard error: a bar on a terminal, plain lines in a pipe."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from migrate.report.console import open_console, styled, write
from migrate.words import printable

_COUNTED = re.compile(r"(\d+) of (?:at most )?(\d+)")


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """A line that says "2 of 3" fills the bar that far. Until there is a line, nothing is drawn."""
    console = open_console(stderr=True)
    if not console.is_interactive:
        yield lambda line: write(console, [styled(f"torch-migrate: {_sentence(line)}")])
        return
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
    bars = Progress(*columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False)
    try:
        yield partial(_tell, bars)
    finally:
        bars.stop()


def _tell(bars: Progress, line: str) -> None:
    counted = _COUNTED.search(line)
    for task in bars.task_ids:
        bars.remove_task(task)
    done, total = (int(counted[1]) - 1, int(counted[2])) if counted else (0, None)
    bars.add_task(printable(_sentence(line)), total=total, completed=done)
    bars.start()


def _sentence(line: str) -> str:
    return line[:1].upper() + line[1:]
