"""A project's files as they are on disk, with some of them replaced."""

import contextlib
import os
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

Overlay = Mapping[str, bytes | None]
"""New content by POSIX path from the root; None removes the file."""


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


def read_source(tree: Tree, path: str) -> bytes:
    with contextlib.suppress(OSError):
        return tree.read(path)
    return b""
