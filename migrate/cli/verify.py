"""`verify`."""

from pathlib import Path
from typing import Any

import click

from migrate.cli import options, output


@click.command()
@click.argument("path", type=click.Path(path_type=Path), default=".")
@click.argument("after", type=click.Path(path_type=Path), required=False)
@click.option("--against", metavar="REV", help="Take the original from this git revision; PATH is then the port.")
@options.rewriting
@options.verifying
@options.reporting
def verify(path: Path, after: Path | None, against: str | None, **given: Any) -> int:
    """Run the original and the port, and say whether they compute the same.

    PATH is the original and AFTER the port. Without AFTER, a scratch copy of PATH is migrated; if PATH is migrated
    already, it is compared with what `undo` would restore. Writes nothing.
    """
    from migrate.run.two_trees import compare

    with output.progress() as progress:
        result = compare(path, after, against, given, progress)
    return output.report(result, given)
