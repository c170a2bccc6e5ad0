"""Decide, file by file, what a scratch copy gets: a copy, a link, or a place under a mount."""

import contextlib
import fcntl
import os
import shutil
import stat
import sys
from pathlib import Path

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.writing.journal import FOLDER
from migrate.verify.running.links import Stamp, stamp

SOURCE_SUFFIXES = (".py", ".ipynb")
BIG_FILE = 8 << 20
COPIED_BYTES = 64 << 20
COPIED_FILES = 3000
SMALL_LINKED_FILE = 256 << 10
SMALL_LINKED_BYTES = 2 << 20
"""Settings and logs behind a link are no data, and are often written by the shell."""
SKIPPED = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".torch-migrate-cache", FOLDER}
FICLONE = 0x40049409


def copy_file(source: str | Path, target: str | Path) -> None:
    """Copy with mode and times, sharing blocks where the file system can."""
    with open(source, "rb") as reader, open(target, "wb") as writer:
        if not _share_blocks(reader.fileno(), writer.fileno()):
            shutil.copyfileobj(reader, writer, 1 << 20)
    facts = os.stat(source)
    os.chmod(target, stat.S_IMODE(facts.st_mode) | stat.S_IWUSR)
    os.utime(target, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def _share_blocks(source: int, target: int) -> bool:
    with contextlib.suppress(OSError):
        return sys.platform == "linux" and fcntl.ioctl(target, FICLONE, source) == 0
    return False


def _is_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


class Copier:
    def __init__(self, source: Path, target: Path) -> None:
        self.source, self.target = source, target
        self.bytes_left, self.files_left = COPIED_BYTES, COPIED_FILES
        self.layers: dict[str, Path] = {}
        self.linked_bytes_left = SMALL_LINKED_BYTES
        self.left_out: list[tuple[str, str]] = []
        self.linked: dict[str, Stamp] = {}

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
        own = []
        for source, target in self.left_out:
            if self._is_linked(source):
                self._link(source, target)
            else:
                own.append((source, target))
        size = sum(os.path.getsize(source) for source, _ in own)
        # Each side has a template and a running copy.
        if 4 * size > shutil.disk_usage(self.target).free:
            raise UsageError(
                f"{self.source}: its {size >> 20} MB of data can neither be mounted here nor copied for lack of space;"
                " set TMPDIR to a larger disk, or keep the data outside the project and link to it"
            )
        if own:
            progress(f"Copying {size >> 20} MB of data, as this system allows no overlay mount")
        for source, target in own:
            copy_file(source, target)

    def _is_own(self, path: str) -> bool:
        """git-annex keeps data in `.git`, which is not copied whole."""
        inside = path.removeprefix(os.path.join(self.source, ""))
        return path == str(self.source) or (inside != path and ".git" not in inside.split("/"))

    def _is_linked(self, path: str) -> bool:
        return not self._is_own(path) or os.stat(path).st_nlink > 1

    def _link(self, source: str, target: str | Path) -> None:
        os.symlink(source, target)
        self.linked[source] = stamp(source)

    def _copy_subfolder(self, source: Path, target: Path, layer: str, above: tuple[Path, ...]) -> None:
        if _is_environment(source):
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
        """No link of the copy may lead to a folder of the user's, unless that is an environment."""
        real = Path(os.path.realpath(link))
        if self._is_own(str(real)):
            target.symlink_to(os.path.relpath(self.target / real.relative_to(self.source), target.parent))
        elif real.is_file():
            if os.access(real, os.R_OK) and self._is_worth_copying(str(real), link.name):
                copy_file(real, target)
            else:
                self._link(str(real), target)
        elif _is_environment(real):
            target.symlink_to(real)
        elif real.is_dir() and not any(folder.is_relative_to(real) for folder in (*above, self.target)):
            self._copy_layer(real, target, above)
        elif real.is_char_device():
            target.symlink_to(real)
        else:
            target.symlink_to(f"{target.name}.absent")

    def _copy_or_leave(self, entry: os.DirEntry[str], target: str, layer: str, layer_source: Path) -> None:
        if not os.access(entry.path, os.R_OK):
            return
        if self._is_worth_copying(entry.path, entry.name):
            copy_file(entry.path, target)
        else:
            self.layers[layer] = layer_source
            self.left_out.append((entry.path, target))

    def _is_worth_copying(self, path: str, name: str) -> bool:
        """Spends the budget if so."""
        if name.endswith(SOURCE_SUFFIXES):
            return True
        if self.files_left <= 0 or (size := os.path.getsize(path)) > min(BIG_FILE, self.bytes_left):
            return False
        if not self._is_own(path):
            if size > min(SMALL_LINKED_FILE, self.linked_bytes_left):
                return False
            self.linked_bytes_left -= size
        self.bytes_left -= size
        self.files_left -= 1
        return True
