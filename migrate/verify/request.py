"""What the verifier is asked to compare, and how."""

import os
import posixpath
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fixers.era import Era

Overlay = Mapping[str, bytes | None]
"""New content by POSIX path from the root; None removes the file."""

Progress = Callable[[str], None]
"""Takes one short line that says what is being done now."""


class Tree(NamedTuple):
    """A project on disk with some files replaced. The verifier never writes under `root`."""

    root: Path
    overlay: Overlay = {}

    def has(self, path: str) -> bool:
        return self.overlay[path] is not None if path in self.overlay else (self.root / path).is_file()

    def read(self, path: str) -> bytes:
        """A file that the overlay removes is empty. Raises OSError."""
        return self.overlay[path] or b"" if path in self.overlay else (self.root / path).read_bytes()

    def files_in(self, folder: str) -> list[str]:
        """Their names, sorted."""
        names = {posixpath.basename(path) for path in self.overlay if posixpath.dirname(path) == folder}
        with suppress(OSError), os.scandir(self.root / folder) as entries:
            names.update(entry.name for entry in entries if not entry.is_dir())
        return sorted(name for name in names if self.overlay.get(posixpath.join(folder, name), b"") is not None)


@dataclass(frozen=True)
class Options:
    """How to run and compare the two sides."""

    run: str | None = None
    python: str | None = None
    legacy_python: str | None = None
    legacy_env: bool = False
    seeds: int | None = None
    steps: int | None = None
    timeout: float | None = None
    speed: bool = True
    trace_lines: bool = True
    """Whether a change in speed is followed to the lines behind it."""
    memory: int | None = None
    """Bytes that one side may use; by default two fifths of the machine's."""
    device: str = "auto"
    """With no GPU: `auto` simulates one if the original fails without it, `simulated` always does, `cpu` never."""


class Change(NamedTuple):
    """One atomic group of edits, or one to-do."""

    id: int
    rule: str
    path: str
    line: int
    """In the original."""
    port_lines: Mapping[str, Sequence[int]]
    """The lines of the port that it wrote or concerns, by path. Empty if it only deleted."""


class Migration(NamedTuple):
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
    migration: Migration | None = None
    """None for a port that a person made."""
