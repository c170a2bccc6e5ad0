"""`preview`, `check`, `apply` and `undo`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from migrate.cli import options, output, stdin


def _migrate(command: str, paths: Sequence[Path], given: Mapping[str, Any]) -> int:
    from migrate.pipeline import Run
    from migrate.settings import load_settings
    from migrate.sources.journal import write_changes
    from migrate.sources.workspace import find_root

    if stdin.wanted(paths, given):
        return stdin.migrate(command, given)
    paths = paths or [Path()]
    root = find_root(paths)
    with output.progress() as progress:
        run = Run.open(root, paths, load_settings(root, given), progress)
        port = run.rewrite()
    if given.get("interactive"):
        from migrate.cli.interactive import choose

        port = choose(port)
    with output.progress() as progress:
        run.progress = progress
        result = run.finish(command, port)
    if command == "apply" and (files := run.files_to_write(port)):
        write_changes(root, files)
        result.written = True
    return output.report(result, given)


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
@click.option("--force", is_flag=True, help="Restore files that were edited since, and lose those edits.")
def undo(paths: Sequence[Path], force: bool) -> int:
    """Restore what the last `apply` of these paths changed."""
    from migrate.sources import journal
    from migrate.sources.workspace import find_root

    for path in journal.undo(find_root(paths or [Path()]), force):
        output.say(f"restored {path}")
    return 0
