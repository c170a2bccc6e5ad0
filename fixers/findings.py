"""What a rule reports. A finding's edits are one atomic group: all of them apply, or none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from fixers.edits.model import Change
from fixers.syntax.base import Node, Span

Status = Literal["fixed", "todo", "note"]


@dataclass(frozen=True)
class Proposal:
    """A rule's answer for one node."""

    status: Status
    message: str
    edits: tuple[Change, ...] = ()
    at: Node | None = None
    certain: bool = False
    about: tuple[Node, ...] = ()
    """For a `general` rule: the places of which no other rule may have spoken. Any other rule claims them."""
    wants: tuple[tuple[str, str], ...] = ()
    """For a rule that also writes a module: the path of that, and each name which the edits take from it."""

    def of(self, *places: Node) -> "Proposal":
        return replace(self, about=places)


class Finding(NamedTuple):
    rule: str
    status: Status
    message: str
    path: str
    line: int
    span: Span
    edits: tuple[Change, ...] = ()
    """Of a to-do: the likely edit, which `--unsafe` applies."""
    rests_on_guessed_era: bool = False
    wants: tuple[tuple[str, str], ...] = ()


def _flat(edits: Iterable[Change | Iterable[Change]]) -> tuple[Change, ...]:
    return tuple(one for each in edits for one in ([each] if isinstance(each, Change) else each))


def fixed(message: str, *edits: Change | Iterable[Change], at: Node | None = None, certain: bool = False) -> Proposal:
    """`certain` says that the edit is right whatever the era, or that the code itself shows the era."""
    return Proposal("fixed", message, _flat(edits), at, certain)


def todo(message: str, *likely: Change | Iterable[Change], at: Node | None = None) -> Proposal:
    """A person must act, or the code may now be wrong. Say what the doubt is, and what to do."""
    return Proposal("todo", message, _flat(likely), at)


def note(message: str, at: Node | None = None) -> Proposal:
    return Proposal("note", message, (), at)


class Splice(NamedTuple):
    """`text` stands in place of a stretch of a file."""

    start: int
    end: int
    text: str


class Remark(NamedTuple):
    """What a rule for whole files says of one place. Its splices are made together, and only if it is `fixed`."""

    status: Status
    message: str
    path: str
    at: int
    splices: Sequence[Splice] = ()
