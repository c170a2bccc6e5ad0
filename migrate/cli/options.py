"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from migrate.cli import rule_files
from migrate.cli.completion import rule_names

F = TypeVar("F", bound=Callable[..., Any])


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


paths = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path, allow_dash=True))
sources = _together(
    paths,
    click.option(
        "--stdin-filename", type=click.Path(path_type=Path), help="With - as PATH: the file that the input stands for."
    ),
)

_RULES: dict[str, Any] = {"multiple": True, "metavar": "RULES", "shell_complete": rule_names}

rewriting = _together(
    click.option("--from", "from_torch", metavar="VERSION", help="The torch it was written for.  [default: inferred]"),
    click.option("--from-python", metavar="VERSION", help="The Python it was written for.  [default: inferred]"),
    click.option("--to", metavar="VERSION", help="The torch the result must run on.  [default: the newest known]"),
    click.option("--select", **_RULES, help="Only these rules or families, comma-separated."),
    click.option("--ignore", **_RULES, help="Not these rules or families."),
    rule_files.option,
    click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave these paths alone, as in .gitignore."),
    click.option("--unsafe", is_flag=True, default=None, help="Also make the likely edit of each to-do that has one."),
    click.option("--jobs", metavar="N", help="How many processes to use.  [default: one a core]"),
    click.option("--no-cache", is_flag=True, default=None, help="Neither read nor keep results of earlier runs."),
)

verifying = _together(
    click.option(
        "--run", metavar="COMMAND", help="A shell command that exercises the code, run at the project's root."
    ),
    click.option(
        "--find-run",
        is_flag=True,
        default=None,
        help="In place of --run: find a short training run, and stand in for the data that it lacks. Runs the code.",
    ),
    click.option(
        "--save-run",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="FILE",
        help="With --find-run: keep what it found, as a shell script for --run.",
    ),
    click.option("--python", metavar="PYTHON", help="The interpreter for the port.  [default: this one]"),
    click.option(
        "--env", is_flag=True, default=None, help="Build and cache the port's environment from its requirements."
    ),
    click.option("--legacy-python", metavar="PYTHON", help="A real old interpreter for the original."),
    click.option("--legacy-env", is_flag=True, help="Build and cache a real old environment for the original."),
    click.option("--seeds", type=click.IntRange(1), metavar="N", help="Compare on this many seeds."),
    click.option("--steps", type=click.IntRange(1), metavar="N", help="Stop each run after this many training steps."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="The limit for one run, and for the search of --find-run.",
    ),
    click.option(
        "--device",
        type=click.Choice(["auto", "simulated", "cpu"]),
        help="With no GPU, simulate one if the original needs it, always or never.  [default: auto]",
    ),
    click.option(
        "--require-coverage",
        type=click.FloatRange(0, 1),
        metavar="SHARE",
        help="Call the result inconclusive unless this share of the edits ran, from 0 to 1.",
    ),
    click.option("--speed/--no-speed", default=True, help="Time both sides after comparing them."),
)

branching = _together(
    click.option("--base", metavar="REV", help="The commit to migrate.  [default: HEAD; of a URL, its default branch]"),
    click.option("--name", metavar="BRANCH", help="The branch to write.  [default: torch-migrate]"),
    click.option("--push", is_flag=True, default=None, help="Push the branch."),
    click.option("--pr", is_flag=True, default=None, help="Push, and open or update a pull request with gh or glab."),
    click.option("--remote", metavar="NAME", help="Where to push.  [default: origin]"),
    click.option("--host", type=click.Choice(["github", "gitlab"]), help="What serves it.  [default: from its URL]"),
    click.option("--dry-run", is_flag=True, help="Say what would happen, and write no commit."),
    click.option(
        "--work-dir",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where clones of URLs are kept.  [default: torch-migrate-work]",
    ),
)


def _in_a_folder(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Checked first, so that a long verification does not end in this error."""
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    if path and path.suffix in (".py", ".ipynb"):
        raise click.BadParameter(f"{path} is a source file; name the page to write, such as report.html")
    return path


html = click.option(
    "--html",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="FILE",
    callback=_in_a_folder,
    help="Also write the report as one self-contained page.",
)

reporting = _together(
    html,
    click.option(
        "--format",
        "format_",
        type=click.Choice(["text", "json", "markdown", "sarif", "github"]),
        default="text",
        help="The report's form.",
    ),
)
