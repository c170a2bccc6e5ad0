"""`convert`."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from migrate.cli import output
from migrate.errors import UsageError

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("file", type=_PATH)
@click.option(
    "-o", "--output", "out", type=_PATH, required=True, help="The new file, or folder. It may end in .safetensors."
)
@click.option("--state-dict", is_flag=True, help="Keep the weights alone, which a plain torch.load opens.")
@click.option("--trust", is_flag=True, help="Pass on calls that build more than plain data. They are still not run.")
@click.option("--rename", multiple=True, metavar="OLD=NEW", help="Also rename this layer in all keys.")
@click.option("--encoding", help="Of Python 2's strings. By default the one that the project's loads name, or UTF-8.")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
def convert(
    file: Path, out: Path, state_dict: bool, trust: bool, rename: Sequence[str], encoding: str | None, format_: str
) -> int:
    """Write a copy of an old checkpoint that the port loads on today's torch.

    Run it inside the project, whose code shows which keys have changed. FILE may be a folder. It is never changed,
    and no code in it is run.
    """
    from migrate.checkpoints.conversion import Wishes
    from migrate.report import conversions
    from migrate.run import converting

    names = {old: new for each in rename for old, _, new in [each.partition("=")]}
    if not all((*names, *names.values())):
        raise UsageError("--rename takes OLD=NEW, as in --rename norm.1=norm1")
    with output.progress() as progress:
        done = converting.convert(file, out, Path(), Wishes(state_dict, trust, names, encoding), progress)
    if format_ == "json":
        click.echo(json.dumps(conversions.as_data(done), indent=1))
    else:
        for line in (line for each in done for line in conversions.lines(each)):
            output.say(line)
    if any(each.failed for each in done) or not any(each.output for each in done):
        return 2
    return 0
