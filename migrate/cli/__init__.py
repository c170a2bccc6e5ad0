"""The command line. Commands are thin, and import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import os
import signal
import sys
import traceback
from typing import TextIO

import click

from migrate import __version__
from migrate.cli import branch, completion, convert, output, rewrite, rules, verify
from migrate.errors import UsageError
from migrate.stopping import stop_behind, stoppable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="torch-migrate")
def cli() -> None:
    """Rewrite PyTorch code from any release since 0.3, Python 2 included, and check that it computes the same.

    \b
    Exit status: 0 nothing is left; 1 to-dos remain or the results differ;
    2 wrong usage, or the tool failed; 3 verification was inconclusive.
    """
    from migrate.verify.running.forking.importers import IMPORTERS

    output.escape_what_cannot_be_encoded()
    click.get_current_context().with_resource(IMPORTERS.kept())


for _command in (
    rewrite.preview,
    rewrite.apply,
    rewrite.check,
    rewrite.undo,
    verify.verify,
    branch.branch,
    branch.fleet,
    convert.convert,
    rules.rules,
    rules.explain,
    completion.completion,
):
    cli.add_command(_command)


def main() -> None:
    with stoppable():
        try:
            status = _run()
        except BaseException as error:
            if not (stop := stop_behind(error)):
                raise
            status = 128 + stop.number
            _say_last(
                "interrupted" if stop.number == signal.SIGINT else f"stopped by {signal.Signals(stop.number).name}"
            )
    atexit.register(gc.freeze)  # there is no need to take the heap apart on the way out
    sys.exit(status)


def _say_last(line: str) -> None:
    try:
        click.echo(f"torch-migrate: {line}", err=True)
    except OSError:  # the terminal has gone
        _silence(sys.stdout)
        _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """Or Python complains again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _run() -> int:
    try:
        return cli(prog_name="torch-migrate", standalone_mode=False)
    except Exception as error:
        if stop_behind(error):
            raise
        return _failed(error)


def _failed(error: Exception) -> int:
    match error:
        case click.ClickException():
            output.say_wrong_usage(error)
        case UsageError():
            output.say(f"torch-migrate: {error}", err=True)
        case click.Abort():
            _say_last("interrupted")
            return 130
        case BrokenPipeError():
            _silence(sys.stdout)
        case _:
            output.say_lines(traceback.format_exc(), err=True)
            _say_last("the tool itself failed; please report the traceback above")
    return 2
