"""The report for people: the diff or the findings, then a summary that fits one screen."""

import sys
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.table import Table
from rich.text import Text

from migrate.report import wording
from migrate.report.console import COLOURS, Row, diff, open_console, styled, write
from migrate.report.patch import patch
from migrate.report.summary import Asked, next_step, rows
from migrate.run.result import Result

LABEL_WIDTH = 15
MOST_TODOS = 10
SPARE_LINES = 3
"""For the gap above the summary, the next command and the prompt."""


def show(result: Result, asked: Asked | None = None) -> None:
    piped_patch = result.command == "preview" and not sys.stdout.isatty()
    console = open_console(stderr=piped_patch)
    if piped_patch:
        sys.stdout.buffer.write(patch(result))
        sys.stdout.flush()
    elif result.command in ("preview", "verify", "check"):
        block = list(_listing(result) if result.command == "check" else _diff(result))
        write(console, block and [*block, Text()])
    if console.is_terminal:
        console.print(_fitted(result, console))
    else:
        write(console, (_label(label) + text for label, text in _labelled_once(rows(result, MOST_TODOS))))
    if step := next_step(result, asked or Asked()):
        write(console, [_label("Next") + styled(step)])


def _diff(result: Result) -> Iterator[Text]:
    for path, change in result.changes.items():
        yield from diff(wording.place(result, path), change.before_text, change.after_text)


def _listing(result: Result) -> Iterator[Text]:
    for item, *alike in wording.by_cause(result.items):
        where, status = (wording.place_of(result, item), "bold"), (item.status, COLOURS[item.status])
        yield styled(where, ": ", status, " ", (f"[{item.rule}]", "dim"), f" {item.message}")
        if others := wording.places(result, [item, *alike])[1:]:
            yield styled(f"  Also at {', '.join(others)}")


def _label(label: str) -> Text:
    return styled((label.ljust(LABEL_WIDTH), "bold"))


def _labelled_once(summary: Iterable[Row]) -> Iterator[Row]:
    last = None
    for label, text in summary:
        yield "" if label == last else label, text
        last = label


def _fitted(result: Result, console: Console) -> Table:
    """The longest summary that the screen holds, or else the shortest."""
    for limit in range(MOST_TODOS, 0, -1):
        table = Table.grid()
        table.add_column(width=LABEL_WIDTH, style="bold", no_wrap=True)
        table.add_column(overflow="fold")
        for label, text in _labelled_once(rows(result, limit)):
            table.add_row(label, text)
        if len(console.render_lines(table)) <= console.height - SPARE_LINES:
            break
    return table
