"""Restore the given paths from the last run that changed any of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.boundary import find_root
from migrate.project.writing.atomic import leftovers, remove
from migrate.project.writing.changes import read, transact
from migrate.project.writing.journal import Damaged, Journal, digest, is_record, journals, roots_above
from migrate.project.writing.lock import locked
from migrate.project.writing.swaps import Swap
from migrate.stopping import undisturbed


@dataclass
class Undone:
    """Files are named from the paths' root, or from the run's if that lies above."""

    folder: Path
    """Where the run was made."""
    restored: list[str] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)
    """Where the edits that were overwritten are now."""
    left: int = 0
    """How many of the run's sources lie outside the paths, and are still migrated."""
    earlier: int = 0
    """How many other runs changed the paths."""
    problem: str | None = None


def undo(paths: Sequence[Path], force: bool, progress: Progress) -> Undone:
    """Refuses, unless forced, if one of the files was edited since. A path need not exist any more."""
    places = [path.resolve() for path in paths]
    root = find_root([next(each for each in (path, *path.parents) if each.exists()) for path in places])
    while True:
        with locked(top := _top(root), progress):
            if _top(root) == top:  # else the run that held the lock was made further up
                return _undo(root, paths, force)


def _top(root: Path) -> Path:
    return [root, *roots_above(root)][-1]


def _undo(root: Path, paths: Sequence[Path], force: bool) -> Undone:
    places = [path.resolve() for path in paths]
    found = journals(root, places)
    journal = next((each for each in reversed(found) if _sources(each, places)), None)
    for path, place in zip(paths, places):
        if not place.exists() and not any(each.under([place]) for each in found):
            raise UsageError(f"{path}: no such file or folder")
    if journal is None:
        what = "these paths" if len(paths) > 1 else "this folder" if places[0].is_dir() else "this file"
        raise UsageError(f"{places[0] if len(paths) == 1 else root}: nothing to undo; no `apply` has changed {what}")
    base = journal.root if root.is_relative_to(journal.root) else root
    restoring = _Restoring(journal, found, base)
    undone = restoring.restore(_sources(journal, places), force)
    undone.earlier = sum(_concerns(each, places) for each in found if each is not journal)
    return undone


def _sources(journal: Journal, places: Sequence[Path]) -> list[str]:
    """The record follows the sources, unless it is all that is left."""
    names = journal.under(places)
    return names if all(map(is_record, journal.entries)) else [name for name in names if not is_record(name)]


def _concerns(journal: Journal, places: Sequence[Path]) -> bool:
    try:
        return bool(_sources(journal, places))
    except UsageError:  # it will be reported in its turn
        return False


class _Restoring:
    def __init__(self, journal: Journal, all_found: Sequence[Journal], base: Path) -> None:
        self.journal, self.base = journal, base
        self.later = [each for each in all_found if each.root == journal.root and each.order > journal.order]
        self.cut_short = journal.mark.exists()
        self.swaps: dict[str, Swap] = {}
        self.damaged: list[str] = []

    def restore(self, names: Sequence[str], force: bool) -> Undone:
        journal = self.journal
        self._plan(names)
        chosen = set(names)
        left = [name for name in journal.entries if name not in chosen and not is_record(name)]
        if self.cut_short:  # it may never have reached them
            left = [name for name in left if _digest(read(journal.root / name)) != journal.entries[name].before]
        records = [name for name in journal.under([journal.root]) if is_record(name) and name not in chosen]
        finished = [] if left or self.damaged else records
        heirs = {name: heir for name in finished if (heir := self._heir(name))}
        own = [name for name in finished if name not in heirs]
        self._plan(own)
        if not force and (edited := [self._shown(name) for name, swap in self.swaps.items() if swap.old_is_precious]):
            raise UsageError(
                f"edited since the migration, so nothing was restored: {', '.join(edited)}; "
                "--force restores them, and keeps a copy of those edits"
            )
        staying = {*left, *self.damaged, *(name for name in records if name not in finished)}

        def undoable() -> list[str] | None:
            done = {name for name, swap in self.swaps.items() if swap.done}
            if len(done) == len(self.swaps):
                return [name for name in journal.entries if name in staying]
            return None if self.cut_short else [name for name in journal.entries if name not in done]

        with undisturbed() as admit_signals:
            try:
                for name, heir in heirs.items():
                    self._bequeath(name, heir)
                kept = self._clear_leftovers()
                journal.mark.touch()
            except OSError as error:
                raise UsageError(f"{journal.folder}: cannot write: {error.strerror}; nothing was changed") from None
            kept += transact(journal, self.swaps, undoable, admit_signals)
        restored = [self._shown(name) for name in (*own, *names) if name not in staying]
        return Undone(journal.root, restored, kept, len(left), problem=self._problem())

    def _plan(self, names: Sequence[str]) -> None:
        journal = self.journal
        for name in names:
            entry, now = journal.entries[name], read(path := journal.root / name)
            if _digest(now) != entry.before:
                try:
                    edited = _digest(now) != entry.after
                    self.swaps[name] = Swap(path, now, journal.before(name), journal.copy_of(name), edited)
                except Damaged:
                    self.damaged.append(name)

    def _heir(self, record: str) -> Journal | None:
        """A later run that extended the record, which must then stay."""
        return next((each for each in self.later if record in each.entries), None)

    def _bequeath(self, record: str, heir: Journal) -> None:
        """Undoing the heir will bring back the record as it was before both runs."""
        if heir.entries[record].before == self.journal.entries[record].after:
            try:
                data = self.journal.before(record)
            except Damaged:
                return
            before = None if data is None else heir.store(data, self.journal.copy_of(record))
            heir.save(heir.entries | {record: heir.entries[record]._replace(before=before)})

    def _clear_leftovers(self) -> list[Path]:
        """After a kill, one of them may be a displaced file with an edit in it."""
        journal, unknown = self.journal, {}
        known = {digest(b""), *(each for entry in journal.entries.values() for each in entry)}
        for folder in {(journal.root / name).parent for name in journal.entries} if self.cut_short else ():
            for file in leftovers(folder):
                if _digest(read(file)) in known:
                    remove(file)
                else:
                    unknown[file] = file
        return journal.keep(unknown)

    def _problem(self) -> str | None:
        if not self.damaged:
            return None
        return (
            f"not restored, as the copy is damaged or missing: {', '.join(map(self._shown, self.damaged))}; "
            f"restore from version control and run `undo` again, or delete {self.journal.folder} to forget this run"
        )

    def _shown(self, name: str) -> str:
        return (self.journal.root / name).relative_to(self.base).as_posix()


def _digest(data: bytes | None) -> str | None:
    return None if data is None else digest(data)
