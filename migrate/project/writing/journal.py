"""The undo folders: a journal of each `apply`, written before any source changes."""

import contextlib
import hashlib
import itertools
import json
import os
import shlex
import shutil
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from migrate.errors import UsageError
from migrate.project.writing.atomic import flush_folder, remove, write_atomically

FOLDER = ".torch-migrate-undo"
RECORD = ".torch-migrate.json"
FORMAT = 1
_MANIFEST = "manifest.json"
_ORDER = "order"
_UNFINISHED = "unfinished"
_KEPT = "kept"


class Digests(NamedTuple):
    """Digests of a file's content."""

    before: str | None
    """None if the run created the file."""
    after: str


class Damaged(UsageError):
    pass


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def is_record(name: str) -> bool:
    return PurePosixPath(name).name == RECORD


class Journal:
    """One run's folder: a manifest of the files that can still be restored, and their old content by digest."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, folder.parent.parent
        self.mark = folder / _UNFINISHED
        """Exists for as long as some sources may be old and others new."""
        self.order = 0
        """Higher for a later run, whichever folder that was made in."""

    @classmethod
    def begin(cls, root: Path) -> "Journal":
        (root / FOLDER).mkdir(exist_ok=True)
        numbers = (int(name) for name in os.listdir(root / FOLDER) if name.isdecimal())
        journal = cls(root / FOLDER / str(max(numbers, default=0) + 1))
        journal.folder.mkdir()
        return journal

    def fill(self, changes: Mapping[str, tuple[bytes | None, bytes]]) -> None:
        write_atomically(self.root / FOLDER / ".gitignore", b"*\n")
        self.mark.touch()
        entries = {}
        for name, (before, after) in changes.items():
            entries[name] = Digests(None if before is None else self.store(before, self.root / name), digest(after))
        earlier = _journals_in({folder for name in changes for folder in (self.root / name).parents})
        self.order = max([time.time_ns(), *(each.order + 1 for each in earlier)])  # a clock can go back
        self.save(entries)
        for folder in (self.folder, self.folder.parent, self.root):
            flush_folder(folder)

    def store(self, data: bytes, like: Path) -> str:
        if not (copy := self.folder / digest(data)).exists():
            write_atomically(copy, data, like)
        return copy.name

    @cached_property
    def entries(self) -> dict[str, Digests]:
        try:
            manifest = json.loads((self.folder / _MANIFEST).read_bytes())
            if manifest["version"] > FORMAT:
                raise ValueError("a newer torch-migrate wrote it")
            return {name: Digests(facts["before"], facts["after"]) for name, facts in manifest["files"].items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{self.folder}: the undo record cannot be read: {error}") from None

    def under(self, paths: Iterable[Path]) -> list[str]:
        """The names of the run's files that are among `paths`, or inside them."""
        wanted = set(paths)
        names = [
            name for name in self.entries if not wanted.isdisjoint([self.root / name, *(self.root / name).parents])
        ]
        for name in names:
            if not (self.root / name).resolve().is_relative_to(self.root):
                raise UsageError(f"{self.folder}: the undo record cannot be read: {name} lies outside the project")
        return names

    def copy_of(self, name: str) -> Path:
        return self.folder / Path(str(self.entries[name].before)).name

    def before(self, name: str) -> bytes | None:
        if self.entries[name].before is None:
            return None
        with contextlib.suppress(OSError):
            if digest(data := self.copy_of(name).read_bytes()) == self.entries[name].before:
                return data
        raise Damaged(f"{self.folder}: the copy of {name} is damaged or missing")

    def save(self, entries: Mapping[str, Digests]) -> None:
        files = {name: entry._asdict() for name, entry in entries.items()}
        write_atomically(self.folder / _ORDER, b"%d\n" % self.order)
        write_atomically(self.folder / _MANIFEST, json.dumps({"version": FORMAT, "files": files}, indent=1).encode())
        self.entries = dict(entries)

    def narrow(self, names: Iterable[str]) -> None:
        """The writing is over, and only these are left to restore. With none, the run is forgotten."""
        if entries := {name: self.entries[name] for name in names}:
            if entries != self.entries:
                self.save(entries)
            remove(self.mark)
            return
        remove(self.folder / _MANIFEST)  # first, so that a kill leaves no manifest without its copies
        with contextlib.suppress(OSError):
            for file in self.folder.iterdir():
                remove(file)
            self.folder.rmdir()
            if set(os.listdir(self.folder.parent)) <= {".gitignore"}:
                remove(self.folder.parent / ".gitignore")
                self.folder.parent.rmdir()

    def keep(self, files: Mapping[Path, Path]) -> list[Path]:
        """Move aside, for good, the temporary files that hold somebody's work. Each comes with its proper path."""
        folders = (self.root / FOLDER / _KEPT / str(number) for number in itertools.count(1))
        folder, places = next(each for each in folders if not os.path.lexists(each)), []
        for file, path in files.items():
            place = folder / path.relative_to(self.root)
            try:
                folder.mkdir(0o700, parents=True, exist_ok=True)
                place.parent.mkdir(parents=True, exist_ok=True)
                places.append(Path(shutil.move(file, place)))
            except OSError:
                places.append(file)
        return places


def _runs(root: Path) -> Iterator[Journal]:
    """Oldest first. A folder without a manifest was interrupted before any source was touched."""
    try:
        numbers = sorted((name for name in os.listdir(root / FOLDER) if name.isdecimal()), key=int)
    except OSError:
        return
    order = 0
    for journal in (Journal(root / FOLDER / number) for number in numbers):
        if os.path.exists(manifest := journal.folder / _MANIFEST):
            try:
                stated = int((journal.folder / _ORDER).read_bytes())
            except (OSError, ValueError):  # the first release wrote none
                stated = manifest.stat().st_mtime_ns
            journal.order = order = max(stated, order + 1)
            yield journal


def _journals_in(folders: Iterable[Path]) -> list[Journal]:
    return sorted((each for folder in sorted(folders) for each in _runs(folder)), key=lambda each: each.order)


def roots_above(root: Path) -> list[Path]:
    """Nearest first. In a folder such as /tmp, anybody could plant a journal, so a stranger's does not count."""
    found = []
    for folder in root.parents:
        with contextlib.suppress(OSError):
            if (folder / FOLDER).stat().st_uid == root.stat().st_uid or not folder.stat().st_mode & stat.S_ISVTX:
                found.append(folder)
    return found


def journals(root: Path, paths: Iterable[Path]) -> list[Journal]:
    """Of the runs that may have changed `paths`, which lie in `root`. Oldest first."""
    folders = {root, *roots_above(root)}
    for path in paths:
        folders.update(each for each in path.parents if each.is_relative_to(root))
        for folder, inside, _ in os.walk(path):
            folders.update([Path(folder)] if FOLDER in inside else [])
            inside[:] = set(inside) - {FOLDER, ".git"}
    return _journals_in(folders)


def originals(root: Path) -> dict[str, bytes | None]:
    """What each file under `root` held before the first run that can still be undone, wherever that was made."""
    root = root.resolve()
    found: dict[str, bytes | None] = {}
    for journal in journals(root, [root]):
        for name in journal.under([root]):
            if (path := (journal.root / name).relative_to(root).as_posix()) not in found:
                found[path] = journal.before(name)
    return found


def refuse_if_unfinished(root: Path) -> None:
    """After a kill, the record is true of some files only, so another run would skip or repeat edits."""
    if any(journal.mark.exists() for journal in _runs(root)):
        raise UsageError(
            f"{root}: an `apply` or `undo` was cut short, and left only some files migrated; "
            f"unless it is still running, run `torch-migrate undo {shlex.quote(str(root))}` first"
        )
