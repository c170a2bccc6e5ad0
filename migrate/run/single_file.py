"""Migrate one file's content that is not on disk: from standard input, an editor or the API."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.boundary import find_root
from migrate.project.settings import load_settings
from migrate.run.pipeline import Run
from migrate.run.port import Port
from migrate.run.result import Result
from migrate.stopping import temporary_folder

UNNAMED = "stdin.py"


def migrate_content(
    command: str, content: bytes, path: Path | None, given: Mapping[str, Any], progress: Progress
) -> tuple[bytes, Result]:
    """The new content. With a `path`, it stands in for that file of its project, which need not exist."""
    if path is None:
        with temporary_folder() as folder:
            new, result = _migrate(command, content, folder, folder / UNNAMED, Path.cwd(), given, progress)
        result.root = Path.cwd()
        return new, result
    path = path.resolve()
    if path.is_dir():
        raise UsageError(f"{path}: a folder cannot name standard input")
    folder = next(each for each in path.parents if each.is_dir())
    root = find_root([path] if path.exists() else [folder, folder])
    return _migrate(command, content, root, path, root, given, progress)


def _migrate(
    command: str,
    content: bytes,
    root: Path,
    path: Path,
    settings_in: Path,
    given: Mapping[str, Any],
    progress: Progress,
) -> tuple[bytes, Result]:
    name = path.relative_to(root).as_posix()
    run = Run.open(root, [path], load_settings(settings_in, given), progress, {name: content})
    result = run.finish(command, _without_new_modules(run.rewrite()))
    return result.changes[name].after if name in result.changes else content, result


def _without_new_modules(port: Port) -> Port:
    """Only one text goes back, so an edit that needs another file written stays a to-do."""
    why = "That file can be written only by `torch-migrate apply` on the project."
    findings = [
        each._replace(status="todo", edits=(), message=f"{each.message} {why}") if each.wants else each
        for each in port.plan.findings
    ]
    return port if findings == list(port.plan.findings) else port.with_plan(port.plan.with_findings(findings))
