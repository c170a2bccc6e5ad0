"""Write a run's changes with a journal first, so that `undo` works even after an interrupted run."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.errors import UsageError
from migrate.sources.writing import flush_folder, remove_leftovers, write_atomically

FOLDER = ".torch-migrate-undo"
FORMAT = 1
_MANIFEST = "manifest.json"
_UNFINISHED = "unfinished"
"""A file in a run's folder for as long as some sources may be old and others new."""


class Entry(NamedTuple):
    before: bytes | None
    """None if the run created the file."""
    after_digest: str


def digest(data: bytes) -> str:
    import hashlib  # it loads OpenSSL, which a preview has no need of

    return hashlib.sha256(data).hexdigest()


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError as error:
        raise UsageError(f"{path}: cannot read: {error.strerror}") from None


def _runs(root: Path) -> list[Path]:
    """Oldest first. A folder without a manifest was interrupted before any source was touched."""
    manifests = (root / FOLDER).glob(f"*/{_MANIFEST}")
    return sorted((path.parent for path in manifests if path.parent.name.isdigit()), key=lambda run: int(run.name))


def refuse_if_unfinished(root: Path) -> None:
    """After a kill, the record is true of some files only, so another run would skip or repeat edits."""
    if any((run / _UNFINISHED).exists() for run in _runs(root)[-1:]):
        raise UsageError(
            f"{root}: an `apply` or `undo` was cut short, and left only some files migrated; "
            f"run `torch-migrate undo {shlex.quote(str(root))}` first"
        )


def write_changes(root: Path, changes: Mapping[str, tuple[bytes | None, bytes]]) -> None:
    """`changes` has each file's expected content and its new one. An error or Ctrl-C leaves every file as it was."""
    for name, (before, _) in changes.items():
        if _content(root / name) != before:
            raise UsageError(f"{root / name}: the file changed while it was being migrated; nothing was written")
    run = root / FOLDER / str(max((int(each.name) for each in _runs(root)), default=0) + 1)
    current, begun = run, {}
    try:
        _write_journal(root, run, changes)
        for name, (before, after) in changes.items():
            begun[name] = before
            write_atomically(current := root / name, after)
        (run / _UNFINISHED).unlink()
    except (OSError, KeyboardInterrupt) as error:
        try:
            _restore(root, run, begun)
            outcome = "nothing was changed"
        except UsageError:
            outcome = "run `torch-migrate undo` to restore the files that were written"
        if isinstance(error, KeyboardInterrupt):
            raise
        raise UsageError(f"{current}: cannot write: {error.strerror}; {outcome}") from None


def _write_journal(root: Path, run: Path, changes: Mapping[str, tuple[bytes | None, bytes]]) -> None:
    run.mkdir(parents=True, exist_ok=True)
    write_atomically(root / FOLDER / ".gitignore", b"*\n")
    (run / _UNFINISHED).touch()
    files = {}
    for name, (before, after) in changes.items():
        files[name] = {"before": None if before is None else digest(before), "after": digest(after)}
        if before is not None:
            write_atomically(run / digest(before), before, like=root / name)
    write_atomically(run / _MANIFEST, json.dumps({"version": FORMAT, "files": files}, indent=1).encode())
    for folder in (run, run.parent, root):
        flush_folder(folder)


def last_run(root: Path) -> dict[str, Entry]:
    """What the last `apply` changed. Empty if there was none."""
    runs = _runs(root)
    return _entries(root, runs[-1]) if runs else {}


def originals(root: Path) -> dict[str, bytes | None]:
    """What each file under `root` held before the first run that can still be undone, wherever that was made."""
    root = root.resolve()
    folders = [*root.parents, *(Path(folder) for folder, inside, _ in os.walk(root) if FOLDER in inside)]
    runs = [(folder, run) for folder in folders for run in _runs(folder)]
    found: dict[str, bytes | None] = {}
    for folder, run in sorted(runs, key=lambda each: (each[1] / _MANIFEST).stat().st_mtime_ns):
        for name, entry in _entries(folder, run).items():
            if (folder / name).is_relative_to(root):
                found.setdefault((folder / name).relative_to(root).as_posix(), entry.before)
    return found


def _entries(root: Path, run: Path) -> dict[str, Entry]:
    try:
        manifest = json.loads((run / _MANIFEST).read_bytes())
        if manifest["version"] > FORMAT:
            raise ValueError("a newer torch-migrate wrote it")
        return {name: _entry(root, run, name, facts) for name, facts in manifest["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{run}: the undo record cannot be read: {error}") from None


def _entry(root: Path, run: Path, name: str, facts: Mapping[str, str]) -> Entry:
    if not (root / name).resolve().is_relative_to(root.resolve()):
        raise ValueError(f"{name} lies outside the project")
    before = None if facts["before"] is None else (run / Path(facts["before"]).name).read_bytes()
    if before is not None and digest(before) != facts["before"]:
        raise ValueError(f"the copy of {name} is damaged")
    return Entry(before, facts["after"])


def undo(root: Path, force: bool = False) -> list[str]:
    """Restore the last run, and return the paths. Refuses, unless forced, if one of them was edited since."""
    entries = last_run(root)
    if not entries:
        raise UsageError(f"{root}: nothing to undo; no `apply` has changed this folder")
    now = {name: _content(root / name) for name in entries}
    edited = [n for n, e in entries.items() if now[n] != e.before and digest(now[n] or b"") != e.after_digest]
    if edited and not force:
        raise UsageError(
            f"edited since the migration, so nothing was restored: {', '.join(edited)}; --force discards those edits"
        )
    _restore(root, _runs(root)[-1], {name: entry.before for name, entry in entries.items()})
    return list(entries)


def _restore(root: Path, run: Path, contents: Mapping[str, bytes | None]) -> None:
    """Put the files back, and only then forget the run."""
    path = run
    try:
        if contents:
            (run / _UNFINISHED).touch()
        for folder in {(root / name).parent for name in contents}:
            remove_leftovers(path := folder)
        for name, before in contents.items():
            path = root / name
            if before is None:
                path.unlink(missing_ok=True)
            elif (now := _content(path)) != before:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, before, like=run / digest(before) if now is None else None)
        if os.path.exists(path := run / _MANIFEST):
            path.unlink()  # first, so that a kill leaves no manifest without its copies
    except OSError as error:
        raise UsageError(f"{path}: cannot restore: {error.strerror}; run `undo` again once that is mended") from None
    shutil.rmtree(run if _runs(root) else root / FOLDER, ignore_errors=True)
