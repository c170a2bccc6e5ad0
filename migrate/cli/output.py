"""What commands print: the report on standard output, and progress and errors on standard error."""

import io
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from migrate.errors import UsageError
from migrate.words import printable, printable_lines

if TYPE_CHECKING:
    from migrate.report.summary import Asked
    from migrate.run.result import Result

_CARRIED = {"from_torch": "--from", "rule_files": "--rules"} | {
    name: f"--{name.replace('_', '-')}"
    for name in ("from_python", "to", "select", "ignore", "exclude", "unsafe", "steps")
    + ("python", "env", "legacy_python", "legacy_env", "find_run")
}
"""The options that the suggested next command repeats."""


def escape_what_cannot_be_encoded() -> None:
    """Standard error does so already."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(line: str, err: bool = False) -> None:
    """One line, with any control characters shown."""
    click.echo(printable(line), err=err)


def say_lines(text: str, err: bool = False) -> None:
    """A text whose line breaks are meant."""
    click.echo(printable_lines(text.removesuffix("\n")), err=err)


def say_wrong_usage(error: click.ClickException) -> None:
    """click repeats some arguments as they were given."""
    error.show(shown := io.StringIO())
    say_lines(shown.getvalue(), err=True)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    from migrate.report.progress import showing_progress

    with showing_progress() as tell:
        yield tell


def _asked() -> "Asked":
    from migrate.report.summary import Asked

    given = click.get_current_context().params
    words = []
    for name, flag in _CARRIED.items():
        for value in given[name] if isinstance(given.get(name), tuple) else [given.get(name)]:
            words += [] if not value else [flag] if value is True else [flag, str(value)]
    paths = given.get("paths") or filter(None, [given.get("path")])
    return Asked(shlex.join(map(str, paths)), shlex.join(words), shlex.quote(given["run"]) if given.get("run") else "")


def report(result: "Result", given: Mapping[str, Any]) -> int:
    """Print the result in the form that the options ask for, and return the exit status."""
    if (form := given["format_"]) == "text":
        from migrate.report import terminal

        terminal.show(result, _asked())
    else:
        renderer = import_module(f"migrate.report.{'json_report' if form == 'json' else form}")
        say_lines(renderer.render(result))
    if given.get("html"):
        _write_page(result, given["html"])
    return result.exit_status


def _write_page(result: "Result", path: Path) -> None:
    from migrate.report import html

    try:
        path.write_text(html.render(result), "utf-8")
    except OSError as error:
        raise UsageError(f"{path}: cannot write the page: {error.strerror}") from None
