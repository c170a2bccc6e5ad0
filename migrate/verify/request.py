"""What the verifier is asked to compare, and how."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fixers.releases.era import Era
from migrate.project.settings import Options
from migrate.project.tree import Overlay, Tree


class Change(NamedTuple):
    """One atomic group of edits, or one to-do."""

    id: int
    rule: str
    path: str
    line: int
    """In the original."""
    port_lines: Mapping[str, Sequence[int]]
    """The lines of the port that it wrote or concerns, by path. Empty if it only deleted."""


class Rewrite(NamedTuple):
    """What our own rewrite did, so that the verifier can say which edits ran and which one is at fault."""

    edits: Sequence[Change]
    todos: Sequence[Change]
    render: Callable[[frozenset[int]], Overlay]
    """The overlay on the original that applies just these edits. Any subset is valid source."""


class Request(NamedTuple):
    original: Tree
    port: Tree
    era: Era
    options: Options
    migration: Rewrite | None = None
    """None for a port that a person made."""
    convert_into: Callable[[Path], Iterable[str]] = lambda copy: ()
    """Puts converted checkpoints in a scratch copy of the port, and gives the notes on that."""
