"""Write a run's changes with a journal first, so that `undo` works even after an interrupted run."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from migrate.errors import UsageError
from migrate.sources.writing import write_atomically

FOLDER = ".torch-migrate-undo"
FORMAT = 1
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Entry:
    before: bytes | None
    """None if the run created the file."""
    after_digest: str


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _runs(root: Path) -> list[Path]:
    """Oldest first. A folder without a manifest was interrupted before any source was touched."""
    manifests = (root / FOLDER).glob(f"*/{_MANIFEST}")
    return sorted((path.parent for path in manifests if path.parent.name.isdigit()), key=lambda run: int(run.name))


def write_changes(root: Path, changes: Mapping[str, tuple[bytes | None, bytes]]) -> None:
    """`changes` has each file's expected content and its new one. On an error, every file is left as it was."""
    for name, (before, _) in changes.items():
        if _content(root / name) != before:
            raise UsageError(f"{root / name}: the file changed while it was being migrated; nothing was written")
    run = root / FOLDER / str(max((int(each.name) for each in _runs(root)), default=0) + 1)
    current = run
    try:
        run.mkdir(parents=True, exist_ok=True)
        (root / FOLDER / ".gitignore").write_text("*\n")
        files = {}
        for name, (before, after) in changes.items():
            files[name] = {"before": None if before is None else digest(before), "after": digest(after)}
            if before is not None:
                write_atomically(run / digest(before), before)
        write_atomically(run / _MANIFEST, json.dumps({"version": FORMAT, "files": files}, indent=1).encode())
        for name, (_, after) in changes.items():
            write_atomically(current := root / name, after)
    except OSError as error:
        try:
            _restore(root, {name: before for name, (before, _) in changes.items()})
            _forget(root, run)
            outcome = "nothing was changed"
        except OSError:
            outcome = "run `torch-migrate undo` to restore the files that were written"
        raise UsageError(f"{current}: cannot write: {error.strerror}; {outcome}") from None


def last_run(root: Path) -> dict[str, Entry]:
    """What the last `apply` changed. Empty if there was none."""
    runs = _runs(root)
    if not runs:
        return {}
    try:
        manifest = json.loads((runs[-1] / _MANIFEST).read_bytes())
        if manifest["version"] > FORMAT:
            raise ValueError("a newer torch-migrate wrote it")
        return {name: _entry(root, runs[-1], name, facts) for name, facts in manifest["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{runs[-1]}: the undo record cannot be read: {error}") from None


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
    try:
        _restore(root, {name: entry.before for name, entry in entries.items()})
    except OSError as error:
        raise UsageError(
            f"{error.filename}: cannot restore: {error.strerror}; run `undo` again once that is mended"
        ) from None
    _forget(root, _runs(root)[-1])
    return list(entries)


def _restore(root: Path, contents: Mapping[str, bytes | None]) -> None:
    for name, before in contents.items():
        if before is None:
            (root / name).unlink(missing_ok=True)
        elif _content(root / name) != before:
            write_atomically(root / name, before)


def _forget(root: Path, run: Path) -> None:
    shutil.rmtree(run, ignore_errors=True)
    if not _runs(root):
        shutil.rmtree(root / FOLDER, ignore_errors=True)
