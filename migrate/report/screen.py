"""Styled lines on a terminal. Importing rich's console would add a quarter to the time of a one-file preview."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import TextIO

import click

from migrate.report.styles import Line


def is_screen(stream: TextIO | None) -> bool:
    """Whether the stream is a terminal, or the environment says to treat it as one. A closed one is None."""
    if os.environ.get("TTY_COMPATIBLE") in ("0", "1"):
        return os.environ["TTY_COMPATIBLE"] == "1"
    return bool(os.environ.get("FORCE_COLOR") or (stream and stream.isatty()))


def is_dumb() -> bool:
    return os.environ.get("TERM", "").lower() in ("dumb", "unknown")


def size(stream: TextIO) -> tuple[int, int]:
    """Columns and lines. Standard output may be a pipe while this stream is the terminal."""
    columns = lines = 0
    with suppress(OSError, ValueError):
        columns, lines = os.get_terminal_size(stream.fileno())
    return _stated("COLUMNS") or columns or 80, _stated("LINES") or lines or 24


def _stated(name: str) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else 0


def write(stream: TextIO, lines: Iterable[Line]) -> None:
    """With the styles on a screen, and without them elsewhere."""
    fancy = is_screen(stream) and not is_dumb()
    text = "".join("".join(_painted(*part) if fancy else part[0] for part in line) + "\n" for line in lines)
    encoding = getattr(stream, "encoding", None) or "utf-8"
    click.echo(text.encode(encoding, "replace").decode(encoding), stream, nl=False, color=True)


def _painted(text: str, style: str) -> str:
    words = set(style.split())
    colour = None if os.environ.get("NO_COLOR") else min(words - {"bold", "dim"}, default=None)
    bold, dim = "bold" in words or None, "dim" in words or None
    return click.style(text, fg=colour, bold=bold, dim=dim) if colour or bold or dim else text


def wrapped(line: Line, width: int) -> Iterator[Line]:
    """Broken at spaces, and inside a word that is wider than `width`."""
    text = "".join(piece for piece, _ in line).rstrip(" ")
    cells = list(accumulate(_widths(text), initial=0))
    start = 0
    while cells[-1] - cells[start] > width and start < len(text) - 1:
        end = max(bisect_right(cells, cells[start] + width) - 1, start + 1)
        if words := text[start : max(text.rfind(" ", start, end + 1), 0)].rstrip(" "):
            end = start + len(words)
        yield _slice(line, start, end)
        start = len(text) - len(text[end:].lstrip(" "))
    yield _slice(line, start, len(text))


def _widths(text: str) -> list[int]:
    if text.isascii():
        return [1] * len(text)
    from rich.cells import get_character_cell_size

    return [*map(get_character_cell_size, text)]


def _slice(line: Line, start: int, end: int) -> Line:
    offsets = accumulate((len(text) for text, _ in line), initial=0)
    pieces = zip(line, offsets, strict=False)
    parts = ((text[max(start - at, 0) : max(end - at, 0)], style) for (text, style), at in pieces)
    return tuple(part for part in parts if part[0])
