"""Which two trees `verify` compares."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.boundary import find_root
from migrate.project.record.storage import read_passes
from migrate.project.settings import Settings, load_settings
from migrate.project.tree import Overlay, Tree
from migrate.project.writing.journal import originals
from migrate.run.pipeline import Run
from migrate.run.result import Result
from migrate.system import require_posix


def compare(
    path: Path, after: Path | None, against: str | None, given: Mapping[str, Any], progress: Progress
) -> Result:
    require_posix()
    root = find_root([path])
    settings = load_settings(root, given)
    if after is not None:
        if against is not None:
            raise UsageError("give either AFTER or --against, not both")
        return Run.open(root, [path], settings, progress).compare_with(_given_port(path, after, root))
    original: Overlay = originals(root)
    if against is not None:
        from migrate.project.revision import overlay_of

        original = overlay_of(root, against)
    if original:
        settings = _as_migrated(settings, Tree(root, original))
    run = Run.open(root, [path], settings, progress, original, against or "HEAD")
    if original or against is not None:
        result = run.compare_with(Tree(root))
        result.notices.append(f"The original is {f'revision {against}' if against else 'what `undo` would restore'}.")
        return result
    if run.workspace.editable and run.workspace.editable <= run.history.ports.keys():
        raise UsageError(f"{path} is migrated already, and has no undo record; name the original with --against REV")
    return run.migrate("verify", always_verify=True)[1]


def _as_migrated(settings: Settings, original: Tree) -> Settings:
    """What the user told `apply` of the original's era need not be said again."""
    passes = read_passes(original, original.overlay)
    latest = {entry.path: entry for each in passes for entry in each.entries if entry.path in original.overlay}
    torches = {entry.written_for.torch if "torch" in entry.stated else None for entry in latest.values()}
    pythons = {entry.written_for.python if "python" in entry.stated else None for entry in latest.values()}
    return replace(
        settings,
        from_torch=settings.from_torch or (torches.pop() if len(torches) == 1 else None),
        from_python=settings.from_python or (pythons.pop() if len(pythons) == 1 else None),
    )


def _given_port(path: Path, after: Path, root: Path) -> Tree:
    """A single file takes the original's place in its project."""
    port_root = find_root([after])
    if path.is_dir() != after.is_dir():
        raise UsageError(f"{path} and {after} must be two folders or two files")
    return (
        Tree(port_root)
        if after.is_dir()
        else Tree(root, {path.resolve().relative_to(root).as_posix(): after.read_bytes()})
    )
