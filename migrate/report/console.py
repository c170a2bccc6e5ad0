"""Styled text for rich. Users' text enters only through `styled`, so it is never markup and never an escape."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import unified_diff

from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from fixers.syntax.lexing import LINE_BREAK
from migrate.words import printable

Row = tuple[str, Text]
"""A label, and what stands beside it."""

COLOURS = {
    **dict.fromkeys(("equivalent", "faster", "fixed"), "green"),
    **dict.fromkeys(("differs", "slower"), "red"),
    **dict.fromkeys(("inconclusive", "todo"), "yellow"),
    **dict.fromkeys(("same", "note"), "cyan"),
}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def open_console(stderr: bool = False, width: int | None = None) -> Console:
    return Console(stderr=stderr, width=width, highlight=False, markup=False, emoji=False)


def styled(*parts: str | tuple[str, str]) -> Text:
    """A line from parts, some with a style."""
    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((printable(text), style) for text, style in pairs))


def write(console: Console, lines: Iterable[Text]) -> None:
    """Unwrapped and with their tabs, so that they can be copied and searched."""
    console.print(Segments(part for line in lines for part in line.render(console, end="\n")), crop=False)


def diff(name: str, before: str, after: str, context: int = 3) -> Iterator[Text]:
    old, new = (LINE_BREAK.split(text.rstrip("\r\n")) for text in (before, after))
    for index, line in enumerate(unified_diff(old, new, f"a/{name}", f"b/{name}", n=context, lineterm="")):
        yield styled((line, "bold" if index < 2 else _DIFF_COLOURS.get(line[0], "")))


def cut(label: str, lines: Sequence[Text], limit: int) -> Iterator[Row]:
    shown = limit + (len(lines) == limit + 1)
    yield from ((label, line) for line in lines[:shown])
    if len(lines) > shown:
        yield label, styled((f"and {len(lines) - shown} more, which --html FILE shows", "dim"))
