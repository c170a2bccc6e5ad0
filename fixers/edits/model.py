"""An edit is a span of the original text and what stands there instead."""

from dataclasses import dataclass
from typing import NamedTuple

from fixers.syntax.base import Span
from fixers.syntax.precedence import ATOM, BARE


class CannotEdit(Exception):
    """The layout of the code leaves no way to write the edit. The finding becomes a to-do with this reason."""


class NeededImport(NamedTuple):
    """`import module`, or `from module import name`, perhaps with `as alias`."""

    module: str
    name: str = ""
    alias: str = ""

    def __str__(self) -> str:
        statement = f"from {self.module} import {self.name}" if self.name else f"import {self.module}"
        return f"{statement} as {self.alias}" if self.alias else statement


class Keep(NamedTuple):
    """A stretch of the original that an edit carries over, with other edits applied inside it."""

    outer: Span
    inner: Span
    """Without enclosing parentheses, which come back only if they are needed."""
    precedence: int = ATOM
    need: int | None = BARE
    """None if it is all of the edit, and so needs what the edit's own place needs."""
    shift: tuple[str, str] = ("", "")
    """The indentation to take from, and then give to, each line after the first."""
    strings: tuple[Span, ...] = ()
    """Multi-line strings, which `shift` leaves alone."""


@dataclass(frozen=True)
class Code:
    """A piece of new code."""

    parts: tuple[str | Keep, ...] = ()
    precedence: int = ATOM
    imports: frozenset[NeededImport] = frozenset()
    names: frozenset[str] = frozenset()
    """The imported names that it uses."""


@dataclass(frozen=True)
class Edit:
    """`code` stands in place of `span`."""

    path: str
    span: Span
    code: Code
    subject: Span
    """The node that it is about. An edit that adds an argument is about the call."""
    need: int = BARE
    wraps: bool = False
    """It keeps its whole span, so other edits of that span can go inside it."""
    order: int = 0
    """Among edits that wrap one span, the highest is outermost."""
    discards: bool = False
    """What it does not keep is dead code, and needs no other edit."""
    block: tuple[int, int] | None = None
    """For a deleted statement: where its block starts and how many statements that has."""
    comments: tuple[str, ...] = ()
    """Comments in the text that it drops. They move to the end of the line."""

    @property
    def keeps(self) -> list[Keep]:
        return [part for part in self.code.parts if isinstance(part, Keep)]


class DropImport(NamedTuple):
    """Remove the alias at `offset` from its import statement, once nothing uses it or `always`."""

    path: str
    offset: int
    always: bool = False


Change = Edit | DropImport
