"""Which two trees `verify` compares."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from migrate.errors import UsageError
from migrate.pipeline import Run
from migrate.result import Result
from migrate.settings import load_settings
from migrate.sources.journal import originals
from migrate.sources.workspace import find_root
from migrate.verify.request import Overlay, Progress, Tree


def compare(
    path: Path, after: Path | None, against: str | None, given: Mapping[str, Any], progress: Progress
) -> Result:
    root = find_root([path])
    settings = load_settings(root, given)
    if after is not None:
        if against is not None:
            raise UsageError("give either AFTER or --against, not both")
        return Run.open(root, [path], settings, progress).compare_with(_given_port(path, after, root))
    original: Overlay = originals(root)
    if against is not None:
        from migrate.git.revision import overlay_of

        original = overlay_of(root, against)
    run = Run.open(root, [path], settings, progress, original)
    if original or against is not None:
        result = run.compare_with(Tree(root))
        result.notices.append(f"The original is {f'revision {against}' if against else 'what `undo` would restore'}.")
        return result
    if run.workspace.editable and run.workspace.editable <= run.records.keys():
        raise UsageError(f"{path} is migrated already, and has no undo record; name the original with --against REV")
    return run.migrate("verify", always_verify=True)[1]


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
