"""How the edits of one file lie in each other."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fixers.edits.model import Edit
from fixers.syntax.base import Span


class Nest(NamedTuple):
    edit: Edit
    inside: list["Nest"]


def within(inner: Span, outer: Span) -> bool:
    """An insertion at the very start or end of a span lies outside it."""
    if inner[0] == inner[1]:
        return outer[0] < inner[0] < outer[1]
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """Each edit after those that contain it. Equal edits count once."""

    def position(edit: Edit) -> tuple[int, bool, int, bool, bool, int]:
        start, end = edit.span
        return start, start != end, -end, not edit.wraps, not edit.discards, -edit.order

    return sorted(dict.fromkeys(edits), key=position)


def nest(edits: Iterable[Edit]) -> list[Nest]:
    top: list[Nest] = []
    open_: list[Nest] = []
    for edit in in_order(edits):
        while open_ and not within(edit.span, open_[-1].edit.span):
            open_.pop()
        (open_[-1].inside if open_ else top).append(made := Nest(edit, []))
        open_.append(made)
    return top


def overlapping(edits: Iterable[Edit]) -> Iterator[tuple[Edit, Edit]]:
    """Pairs that share text, the outer or earlier one first."""
    open_: list[Edit] = []
    for edit in in_order(edits):
        open_ = [outer for outer in open_ if outer.span[1] > edit.span[0]]
        yield from ((outer, edit) for outer in open_)
        open_.append(edit)


def drops(edit: Edit, span: Span) -> bool:
    """Whether the edit leaves this part of its span out."""
    return within(span, edit.span) and not any(within(span, keep.outer) for keep in edit.keeps)


def clash(outer: Edit, inner: Edit) -> bool:
    """Whether one of two overlapping edits would be lost, and not merely made needless."""
    if not within(inner.span, outer.span):
        return True
    if not drops(outer, inner.span) or outer.discards and outer.subject != inner.subject:
        return False
    return outer.span == inner.span or outer.subject == inner.subject
