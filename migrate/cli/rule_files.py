"""The `--rules` option."""

from collections.abc import Sequence
from pathlib import Path

import click


def _read(context: click.Context, _parameter: click.Parameter, paths: Sequence[Path]) -> tuple[object, ...]:
    if not paths or context.resilient_parsing:  # pressing Tab must not run a file
        return ()
    from migrate.custom_rules import read_rule_file

    return tuple(map(read_rule_file, paths))


option = click.option(
    "--rules",
    "rule_files",
    multiple=True,
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_read,
    help="Also run the Bowler queries and rules that this Python file defines.",
)
