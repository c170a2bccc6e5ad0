"""The report for people: the diff or the findings, then a summary that fits one screen."""

import sys
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from typing import TYPE_CHECKING, TextIO

from fixers.syntax.lexing import LINE_BREAK
from migrate.report import wording
from migrate.report.patch import patch
from migrate.report.styles import COLOURS, Line, Row, painted, screen, styled
from migrate.report.summary import Asked, next_step, rows
from migrate.result import Result

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

LABEL_WIDTH = 15
MOST_TODOS = 10
SPARE_LINES = 3
"""For the gap above the summary, the next command and the prompt."""

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show(result: Result, asked: Asked | None = None) -> None:
    piped_patch = result.command == "preview" and not sys.stdout.isatty()
    stream, console = sys.stderr if piped_patch else sys.stdout, screen(stderr=piped_patch)
    if piped_patch:
        sys.stdout.buffer.write(patch(result))
        sys.stdout.flush()
    elif result.command in ("preview", "verify", "check"):
        block = list(_listing(result) if result.command == "check" else _diff(result))
        _print_lines(stream, console, block and [*block, ()])
    if console:
        console.print(_fitted(result, console))
    else:
        _print_lines(stream, None, (_label(label) + text for label, text in _labelled_once(rows(result, MOST_TODOS))))
    if step := next_step(result, asked or Asked()):
        _print_lines(stream, console, [_label("Next") + styled(step)])


def _print_lines(stream: TextIO, console: "Console | None", lines: Iterable[Line]) -> None:
    """Unwrapped, so that they can be copied and searched."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    for line in lines:
        line = tuple((text.encode(encoding, "replace").decode(encoding), style) for text, style in line)
        if console:
            console.print(painted(line), soft_wrap=True)
        else:
            stream.write("".join(text for text, _ in line) + "\n")
    stream.flush()


def _diff(result: Result) -> Iterator[Line]:
    for path, change in result.changes.items():
        name = wording.place(result, path)
        before, after = (LINE_BREAK.split(text.rstrip("\r\n")) for text in (change.before_text, change.after_text))
        for index, line in enumerate(unified_diff(before, after, f"a/{name}", f"b/{name}", lineterm="")):
            yield styled((line, "bold" if index < 2 else _DIFF_STYLES.get(line[0], "")))


def _listing(result: Result) -> Iterator[Line]:
    for item in result.items:
        where, status = (wording.place_of(result, item), "bold"), (item.status, COLOURS[item.status])
        yield styled(where, ": ", status, " ", (f"[{item.rule}]", "dim"), f" {item.message}")


def _label(label: str) -> Line:
    return styled((label.ljust(LABEL_WIDTH), "bold"))


def _labelled_once(summary: Iterable[Row]) -> Iterator[Row]:
    last = None
    for label, text in summary:
        yield "" if label == last else label, text
        last = label


def _fitted(result: Result, console: "Console") -> "Table":
    """The longest summary that the screen holds, or else the shortest."""
    from rich.table import Table

    for limit in range(MOST_TODOS, 0, -1):
        table = Table.grid()
        table.add_column(width=LABEL_WIDTH, style="bold", no_wrap=True)
        table.add_column(overflow="fold")
        for label, text in _labelled_once(rows(result, limit)):
            table.add_row(label, painted(text))
        if len(console.render_lines(table)) <= console.height - SPARE_LINES:
            break
    return table
