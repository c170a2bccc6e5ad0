"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


paths = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path, allow_dash=True))

rewriting = _together(
    click.option("--from", "from_torch", metavar="VERSION", help="The torch it was written for.  [default: inferred]"),
    click.option("--from-python", metavar="VERSION", help="The Python it was written for.  [default: inferred]"),
    click.option("--to", metavar="VERSION", help="The torch the result must run on.  [default: the newest known]"),
    click.option("--select", multiple=True, metavar="RULES", help="Only these rules or families, comma-separated."),
    click.option("--ignore", multiple=True, metavar="RULES", help="Not these rules or families."),
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave these paths alone, as in .gitignore."),
    click.option("--unsafe", is_flag=True, default=None, help="Also make the likely edit of each to-do that has one."),
    click.option("--jobs", metavar="N", help="How many processes to use.  [default: one a core]"),
)

verifying = _together(
    click.option(
        "--run", metavar="COMMAND", help="A shell command that exercises the code, run at the project's root."
    ),
    click.option("--python", metavar="PYTHON", help="The interpreter for the port.  [default: this one]"),
    click.option("--legacy-python", metavar="PYTHON", help="A real old interpreter for the original."),
    click.option("--legacy-env", is_flag=True, help="Build and cache a real old environment for the original."),
    click.option("--seeds", type=click.IntRange(1), metavar="N", help="Compare on this many seeds."),
    click.option("--steps", type=click.IntRange(1), metavar="N", help="Stop each run after this many training steps."),
    click.option(
        "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="The limit for one run."
    ),
    click.option(
        "--device",
        type=click.Choice(["auto", "simulated", "cpu"]),
        help="With no GPU, simulate one if the original needs it, always or never.  [default: auto]",
    ),
    click.option("--speed/--no-speed", default=True, help="Time both sides after comparing them."),
)

reporting = _together(
    click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", help="The report's form."),
)
