"""Progress on standard error, and the report on standard output."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from migrate.result import Result


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("") as status:
            yield lambda line: status.update(Text(line))
    else:
        yield lambda line: None


def report(result: "Result", given: Mapping[str, Any]) -> int:
    """Print the result in the form that the options ask for, and return the exit status."""
    from migrate.report import json_report, terminal

    if given["format_"] == "json":
        click.echo(json_report.render(result))
    else:
        terminal.show(result)
    return result.exit_status
