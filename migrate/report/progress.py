"""Progress on standard error: a bar on a terminal, plain lines in a pipe."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from migrate.report import screen
from migrate.report.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_COUNTED = re.compile(r"(\d+) of (?:at most )?(\d+)")


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """A line that says "2 of 3" fills the bar that far."""
    if not screen.is_screen(sys.stderr) or screen.is_dumb():
        yield lambda line: print(f"torch-migrate: {_sentence(line)}", file=sys.stderr, flush=True)
        return
    with ExitStack() as stack:
        bars = cache(lambda: stack.enter_context(_bars()))  # a quick run tells nothing, and so needs no rich
        yield lambda line: _tell(bars(), line)


def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(20), TimeElapsedColumn()
    return Progress(*columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False)


def _tell(bars: "Progress", line: str) -> None:
    counted = _COUNTED.search(line)
    for task in bars.task_ids:
        bars.remove_task(task)
    done, total = (int(counted[1]) - 1, int(counted[2])) if counted else (0, None)
    bars.add_task(_sentence(line), total=total, completed=done)


def _sentence(line: str) -> str:
    return printable(line[:1].upper() + line[1:])
