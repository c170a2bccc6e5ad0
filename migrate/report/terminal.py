"""The report for people: the diff or the findings, then a summary that fits one screen."""

import sys
from collections.abc import Iterable, Iterator
from difflib import unified_diff

from rich.console import Console
from rich.table import Table
from rich.text import Text

from fixers.syntax.lexing import LINE_BREAK
from migrate.report import wording
from migrate.report.patch import patch
from migrate.report.summary import COLOURS, Asked, Row, next_step, rows, styled
from migrate.result import Result

LABEL_WIDTH = 15
MOST_TODOS = 10
SPARE_LINES = 3
"""For the gap above the summary, the next command and the prompt."""

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show(result: Result, asked: Asked | None = None) -> None:
    piped_patch = result.command == "preview" and not sys.stdout.isatty()
    console = Console(stderr=piped_patch, highlight=False, markup=False, emoji=False)
    if piped_patch:
        sys.stdout.buffer.write(patch(result))
        sys.stdout.flush()
    elif result.command in ("preview", "verify"):
        _print_block(console, _diff(result))
    elif result.command == "check":
        _print_block(console, _listing(result))
    if console.is_terminal:
        console.print(_fitted(result, console))
    else:
        _print_lines(console, (_label(label) + text for label, text in _labelled_once(rows(result, MOST_TODOS))))
    if step := next_step(result, asked or Asked()):
        _print_lines(console, [_label("Next") + styled(step)])


def _print_lines(console: Console, lines: Iterable[Text]) -> None:
    """Unwrapped, so that they can be copied and searched."""
    for line in lines:
        line.plain = line.plain.encode(console.encoding, "replace").decode(console.encoding)
        if console.is_terminal:
            console.print(line, soft_wrap=True)
        else:
            console.file.write(line.plain + "\n")
    console.file.flush()


def _print_block(console: Console, lines: Iterable[Text]) -> None:
    if block := list(lines):
        _print_lines(console, [*block, Text()])


def _diff(result: Result) -> Iterator[Text]:
    for path, change in result.changes.items():
        name = wording.place(result, path)
        before, after = (LINE_BREAK.split(text.rstrip("\r\n")) for text in (change.before_text, change.after_text))
        for index, line in enumerate(unified_diff(before, after, f"a/{name}", f"b/{name}", lineterm="")):
            yield styled((line, "bold" if index < 2 else _DIFF_STYLES.get(line[0], "")))


def _listing(result: Result) -> Iterator[Text]:
    for item in result.items:
        where, status = (wording.place_of(result, item), "bold"), (item.status, COLOURS[item.status])
        yield styled(where, ": ", status, " ", (f"[{item.rule}]", "dim"), f" {item.message}")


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
