"""`preview`, `check`, `apply` and `undo`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.cli import options, output, stdin
from migrate.errors import UsageError
from migrate.words import count

if TYPE_CHECKING:
    from migrate.run.result import Result


def _migrate(command: str, paths: Sequence[Path], given: Mapping[str, Any]) -> int:
    from migrate.project.boundary import find_root

    if stdin.wanted(paths, given):
        return stdin.migrate(command, given)
    paths = paths or [Path()]
    root = find_root(paths)
    if command != "apply":
        return output.report(_run(command, root, paths, given), given)
    from migrate.project.writing.lock import locked

    with locked(root, _say_waiting):
        result = _run(command, root, paths, given)
    return output.report(result, given)


def _say_waiting(line: str) -> None:
    output.say(f"torch-migrate: {line}", err=True)


def _run(command: str, root: Path, paths: Sequence[Path], given: Mapping[str, Any]) -> "Result":
    from migrate.project.settings import load_settings
    from migrate.run.pipeline import Run, write_port

    with output.progress() as progress:
        run = Run.open(root, paths, load_settings(root, given), progress)
        port = run.rewrite()
    if given.get("interactive"):
        from migrate.cli.interactive import choose

        port = choose(port)
    with output.progress() as progress:
        run.progress = progress
        result = run.finish(command, port)
    if command == "apply":
        write_port(root, run.files_to_write(port), result)
    return result


@click.command()
@options.sources
@options.rewriting
@options.verifying
@options.reporting
def preview(paths: Sequence[Path], **given: Any) -> int:
    """Show the diff and what would be left to do. Writes nothing.

    Piped, standard output is a patch that `git apply` takes.
    """
    return _migrate("preview", paths, given)


@click.command()
@options.sources
@options.rewriting
@options.verifying
@options.reporting
def check(paths: Sequence[Path], **given: Any) -> int:
    """List the findings, and fail if there is an edit to make or a to-do."""
    return _migrate("check", paths, given)


@click.command()
@options.sources
@click.option("-i", "--interactive", is_flag=True, help="Show each edit, and ask whether to make it.")
@options.rewriting
@options.verifying
@options.reporting
def apply(paths: Sequence[Path], **given: Any) -> int:
    """Rewrite the files in place. `undo` restores them."""
    return _migrate("apply", paths, given)


@click.command()
@options.paths
@click.option("--force", is_flag=True, help="Restore files that were edited since, and keep those edits aside.")
def undo(paths: Sequence[Path], force: bool) -> int:
    """Restore what the last `apply` of these paths changed, and nothing outside them."""
    from migrate.project.writing import undo

    undone = undo.undo(paths or [Path()], force, _say_waiting)
    for name in undone.restored:
        output.say(f"restored {name}")
    for place in undone.kept:
        output.say(f"kept the edited file as {place}")
    if undone.problem:
        raise UsageError(undone.problem)
    if undone.left:
        output.say(f"That run changed {count(undone.left, 'more file')} in {undone.folder}, which `undo` can restore.")
    if undone.earlier:
        output.say(f"Run `undo` again to go back over {count(undone.earlier, 'earlier run')}.")
    return 0
