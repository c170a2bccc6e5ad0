"""The report for people: the diff or the findings, then a summary that fits one screen."""

import sys
from collections.abc import Iterable, Iterator
from difflib import unified_diff

from fixers.syntax.lexing import LINE_BREAK
from migrate.report import screen, wording
from migrate.report.patch import patch
from migrate.report.styles import COLOURS, Line, Row, styled
from migrate.report.summary import Asked, next_step, rows
from migrate.result import Result

LABEL_WIDTH = 15
MOST_TODOS = 10
SPARE_LINES = 3
"""For the gap above the summary, the next command and the prompt."""

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show(result: Result, asked: Asked | None = None) -> None:
    piped_patch = result.command == "preview" and not sys.stdout.isatty()
    stream = sys.stderr if piped_patch else sys.stdout
    if piped_patch:
        sys.stdout.buffer.write(patch(result))
        sys.stdout.flush()
    elif result.command in ("preview", "verify", "check"):
        block = list(_listing(result) if result.command == "check" else _diff(result))
        screen.write(stream, block and [*block, ()])
    if screen.is_screen(stream):
        screen.write(stream, _fitted(result, *screen.size(stream)))
    else:
        screen.write(stream, (_label(label) + text for label, text in _labelled_once(rows(result, MOST_TODOS))))
    if step := next_step(result, asked or Asked()):
        screen.write(stream, [_label("Next") + styled(step)])  # unwrapped, so that it can be copied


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


def _fitted(result: Result, columns: int, height: int) -> list[Line]:
    """The longest summary that the screen holds, or else the shortest."""
    width = max(columns - LABEL_WIDTH, LABEL_WIDTH)
    for limit in range(MOST_TODOS, 0, -1):
        lines = [
            _label("" if index else label) + part
            for label, text in _labelled_once(rows(result, limit))
            for index, part in enumerate(screen.wrapped(text, width))
        ]
        if len(lines) <= height - SPARE_LINES:
            break
    return lines
