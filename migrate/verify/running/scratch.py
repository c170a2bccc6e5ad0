"""Scratch copies of a project, in which a program can write without touching the user's files.

Sources and small files are copied. The rest shows through an overlay mount that only the command sees; where the
system allows no such mount, it is copied after all.
"""

import fcntl
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.tree import Tree
from migrate.verify.running.process import Limits, run_shell

SOURCE_SUFFIXES = (".py", ".ipynb")
BIG_FILE = 8 << 20
COPIED_BYTES = 64 << 20
COPIED_FILES = 3000
SKIPPED = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".torch-migrate-cache"}
FICLONE = 0x40049409


@dataclass(frozen=True)
class Scratch:
    root: Path
    layers: dict[str, Path] = field(default_factory=dict)
    """The user's folders that must show through, by their place in the copy; outer ones first."""
    removed: tuple[str, ...] = ()

    def clone(self, home: Path) -> "Scratch":
        """A fresh copy inside the folder `home`, under the same name."""
        shutil.copytree(self.root, home / self.root.name, symlinks=True, copy_function=copy_file)
        return Scratch(home / self.root.name, self.layers, self.removed)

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
    copier = _Copier(source, home.resolve() / (name or source.name or "project"))
    copier.copy_folder(source, copier.target, ".", (source,))
    removed = tuple(path for path, content in tree.overlay.items() if content is None)
    scratch = Scratch(copier.target, dict(sorted(copier.layers.items(), key=lambda item: item[0] != ".")), removed)
    if scratch.layers and not can_mount(scratch):
        copier.copy_the_rest(progress)
        scratch = Scratch(copier.target)
    for path, content in tree.overlay.items():
        _replace(scratch.root / path, content)
    return scratch


def can_mount(scratch: Scratch) -> bool:
    return sys.platform == "linux" and run_shell("true", scratch.root, {}, Limits(30), mounts=scratch.mounts()).ok


def copy_file(source: str | Path, target: str | Path) -> None:
    """Copy with mode and times, sharing blocks where the file system can."""
    with open(source, "rb") as reader, open(target, "wb") as writer:
        try:
            fcntl.ioctl(writer, FICLONE, reader.fileno())
        except OSError:
            shutil.copyfileobj(reader, writer, 1 << 20)
    facts = os.stat(source)
    os.chmod(target, stat.S_IMODE(facts.st_mode) | stat.S_IWUSR)
    os.utime(target, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def _replace(path: Path, content: bytes | None) -> None:
    if content is None or path.is_symlink():
        path.unlink(missing_ok=True)
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


class _Copier:
    def __init__(self, source: Path, target: Path) -> None:
        self.source, self.target = source, target
        self.bytes_left, self.files_left = COPIED_BYTES, COPIED_FILES
        self.layers: dict[str, Path] = {}
        self.left_out: list[tuple[str, str]] = []

    def copy_folder(self, source: Path, target: Path, layer: str, above: tuple[Path, ...]) -> None:
        """`layer` is the place of the enclosing mount; `above` holds the sources of the layers so far."""
        target.mkdir(parents=True)
        try:
            entries = sorted(os.scandir(source), key=lambda entry: entry.name)
        except PermissionError:
            return
        for entry in entries:
            if entry.name in SKIPPED or entry.path == str(self.target.parent):
                continue
            if entry.is_symlink():
                self._copy_link(Path(entry.path), target / entry.name, layer, above)
            elif entry.is_dir():
                self._copy_subfolder(Path(entry.path), target / entry.name, layer, above)
            elif entry.is_file() and entry.name != ".git":  # a worktree's .git file leads to the real repository
                self._copy_or_leave(entry, os.path.join(target, entry.name), layer, above[-1])

    def copy_the_rest(self, progress: Progress) -> None:
        size = sum(os.path.getsize(source) for source, _ in self.left_out)
        # Each side has a template and a running copy.
        if 4 * size > shutil.disk_usage(self.target).free:
            raise UsageError(
                f"{self.source}: its {size >> 20} MB of data can neither be mounted here nor copied for lack of space;"
                " set TMPDIR to a larger disk, or keep the data outside the project"
            )
        progress(f"Copying {size >> 20} MB of data, as this system allows no overlay mount")
        for source, target in self.left_out:
            copy_file(source, target)

    def _copy_subfolder(self, source: Path, target: Path, layer: str, above: tuple[Path, ...]) -> None:
        if (source / "pyvenv.cfg").exists() or (source / "conda-meta").is_dir():
            target.symlink_to(source)
        elif source.name == ".git":
            self._copy_git(source, target)
        elif os.path.ismount(source):
            self._copy_layer(source, target, above)
        else:
            self.copy_folder(source, target, layer, above)

    def _copy_git(self, source: Path, target: Path) -> None:
        """Scripts ask git for the revision. Borrow the objects, which git never writes to."""
        ignore = shutil.ignore_patterns("objects", "lfs", "modules", "worktrees", "hooks", "logs", "*.ipc")
        shutil.copytree(source, target, ignore=ignore, copy_function=copy_file, ignore_dangling_symlinks=True)
        (target / "objects/info").mkdir(parents=True)
        (target / "objects/info/alternates").write_bytes(os.fsencode(source / "objects") + b"\n")

    def _copy_layer(self, source: Path, target: Path, above: tuple[Path, ...]) -> None:
        self.copy_folder(source, target, target.relative_to(self.target).as_posix(), (*above, source))

    def _copy_link(self, link: Path, target: Path, layer: str, above: tuple[Path, ...]) -> None:
        """No link of the copy may lead to the user's files."""
        real = Path(os.path.realpath(link))
        if real.is_relative_to(self.source):
            target.symlink_to(os.path.relpath(self.target / real.relative_to(self.source), target.parent))
        elif real.is_file():
            copy_file(real, target)
        elif real.is_dir() and not any(folder.is_relative_to(real) for folder in (*above, self.target)):
            self._copy_layer(real, target, above)
        elif real.is_char_device():
            target.symlink_to(real)
        else:
            target.symlink_to(f"{target.name}.absent")

    def _copy_or_leave(self, entry: os.DirEntry[str], target: str, layer: str, layer_source: Path) -> None:
        if not os.access(entry.path, os.R_OK):
            return
        if not entry.name.endswith(SOURCE_SUFFIXES):
            if self.files_left <= 0 or (size := entry.stat().st_size) > min(BIG_FILE, self.bytes_left):
                self.layers[layer] = layer_source
                self.left_out.append((entry.path, target))
                return
            self.bytes_left -= size
            self.files_left -= 1
        copy_file(entry.path, target)
