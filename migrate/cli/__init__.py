"""The command line. Commands are thin, and import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import os
import sys
import traceback

import click

from migrate import __version__
from migrate.cli import branch, completion, output, rewrite, rules, verify
from migrate.errors import UsageError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="torch-migrate")
def cli() -> None:
    """Rewrite PyTorch code from any release since 0.3, Python 2 included, and check that it computes the same.

    \b
    Exit status: 0 nothing is left; 1 to-dos remain or the results differ;
    2 wrong usage, or the tool failed; 3 verification was inconclusive.
    """
    output.escape_what_cannot_be_encoded()


for _command in (
    rewrite.preview,
    rewrite.apply,
    rewrite.check,
    rewrite.undo,
    verify.verify,
    branch.branch,
    branch.fleet,
    rules.rules,
    rules.explain,
    completion.completion,
):
    cli.add_command(_command)


def main() -> None:
    try:
        status = cli(prog_name="torch-migrate", standalone_mode=False)
    except click.ClickException as error:
        output.say_wrong_usage(error)
        status = 2
    except UsageError as error:
        output.say(f"torch-migrate: {error}", err=True)
        status = 2
    except click.Abort:
        click.echo("torch-migrate: interrupted", err=True)
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        status = 2
    except Exception:
        output.say_lines(traceback.format_exc(), err=True)
        click.echo("torch-migrate: the tool itself failed; please report the traceback above", err=True)
        status = 2
    atexit.register(gc.freeze)  # there is no need to take the heap apart on the way out
    sys.exit(status)
