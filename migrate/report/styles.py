"""Lines of styled text."""

from collections.abc import Iterator, Sequence

from migrate.report.wording import printable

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
