"""Scratch copies of a project, in which a program can write without touching the user's files.

Sources and small files are copied. The rest shows through an overlay mount that only the command sees; where the
system allows no such mount, it is copied after all, unless it is linked data (see links.py).
"""

import os
import shutil
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.tree import Tree
from migrate.verify.running.copier import SKIPPED, Copier, copy_file
from migrate.verify.running.links import Stamp
from migrate.verify.running.process import Limits, run_shell


@dataclass(frozen=True)
class Scratch:
    root: Path
    layers: dict[str, Path] = field(default_factory=dict)
    """The user's folders that must show through, by their place in the copy; outer ones first."""
    removed: tuple[str, ...] = ()
    linked: dict[str, Stamp] = field(default_factory=dict)
    """The user's files that links in the copy lead to."""

    def clone(self, home: Path) -> "Scratch":
        """A fresh copy inside the folder `home`, under the same name."""
        shutil.copytree(self.root, home / self.root.name, symlinks=True, copy_function=copy_file)
        return replace(self, root=home / self.root.name)

    def mounts(self) -> list[dict[str, str]]:
        """What `run_shell` must mount."""
        mounts = []
        for number, (place, source) in enumerate(self.layers.items()):
            work, view = (self.root.with_name(f".{self.root.name}-{name}{number}") for name in ("work", "view"))
            work.mkdir(exist_ok=True)
            view.mkdir(exist_ok=True)
            paths = {"source": source, "folder": self.root / place, "work": work, "view": view}
            mounts.append({name: str(path) for name, path in paths.items()})
        return mounts

    def hidden(self) -> list[str]:
        """Removed files, which a mount would bring back."""
        return [str(self.root / path) for path in self.removed] if self.layers else []

    def files(self) -> dict[str, tuple[int, int]]:
        """The size and time of each file: two listings show what a run wrote."""
        facts = {path: path.lstat() for path in walk_files(self.root)}
        return {
            path.relative_to(self.root).as_posix(): (fact.st_size, fact.st_mtime_ns)
            for path, fact in facts.items()
            if stat.S_ISREG(fact.st_mode)
        }


def walk_files(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name not in SKIPPED and name != ".git")
        yield from (Path(folder, name) for name in sorted(names))


def make_scratch(tree: Tree, home: Path, progress: Progress, name: str | None = None) -> Scratch:
    """Copy `tree` to a new folder inside `home`."""
    source = tree.root.resolve()
    if not source.is_dir():
        raise UsageError(f"{tree.root}: not a folder")
    copier = Copier(source, home.resolve() / (name or source.name or "project"))
    copier.copy_folder(source, copier.target, ".", (source,))
    removed = tuple(path for path, content in tree.overlay.items() if content is None)
    scratch = Scratch(copier.target, dict(sorted(copier.layers.items(), key=lambda item: item[0] != ".")), removed)
    if scratch.layers and not can_mount(scratch):
        copier.copy_the_rest(progress)
        scratch = Scratch(copier.target)
    for path, content in tree.overlay.items():
        _replace(scratch.root / path, content)
    return replace(scratch, linked=copier.linked)


def can_mount(scratch: Scratch) -> bool:
    return sys.platform == "linux" and run_shell("true", scratch.root, {}, Limits(30), mounts=scratch.mounts()).ok


def _replace(path: Path, content: bytes | None) -> None:
    if content is None or path.is_symlink():
        path.unlink(missing_ok=True)
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
