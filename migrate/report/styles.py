"""Lines of styled text, and the terminal that can show the styles. rich is slow to import, and a pipe needs none."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from migrate.report.wording import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Line = tuple[tuple[str, str], ...]
"""Each piece of text with its style."""
Row = tuple[str, Line]
"""A label, and what stands beside it."""

COLOURS = {
    **dict.fromkeys(("equivalent", "faster", "fixed"), "green"),
    **dict.fromkeys(("differs", "slower"), "red"),
    **dict.fromkeys(("inconclusive", "todo"), "yellow"),
    **dict.fromkeys(("same", "note"), "cyan"),
}


def styled(*parts: str | tuple[str, str]) -> Line:
    """A line from parts, some with a style. Nothing in them acts as markup or as an escape."""
    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    return tuple((printable(text), style) for text, style in pairs)


def cut(label: str, lines: Sequence[Line], limit: int) -> Iterator[Row]:
    shown = limit + (len(lines) == limit + 1)
    yield from ((label, line) for line in lines[:shown])
    if len(lines) > shown:
        yield label, styled((f"and {len(lines) - shown} more, which --html FILE shows", "dim"))


def painted(line: Line) -> "Text":
    from rich.text import Text

    return Text.assemble(*line)


def screen(stderr: bool) -> "Console | None":
    """None unless the stream is a terminal, or the environment says to treat it as one."""
    stream = sys.stderr if stderr else sys.stdout
    if not (stream and stream.isatty()) and os.environ.keys().isdisjoint(("FORCE_COLOR", "TTY_COMPATIBLE")):
        return None
    from rich.console import Console

    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    return console if console.is_terminal else None
