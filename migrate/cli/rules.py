"""`rules` and `explain`."""

import json
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

import click

from migrate.cli import output, rule_files
from migrate.cli.completion import rule_names
from migrate.errors import UsageError

if TYPE_CHECKING:
    from migrate.custom_rules import RuleFile


@click.command()
@click.option("--format", "format_", type=click.Choice(["text", "json", "markdown"]), default="text")
@rule_files.option
def rules(format_: str, rule_files: Sequence["RuleFile"]) -> int:
    """List the rules, by family."""
    from migrate.custom_rules import all_rules
    from migrate.report import catalogue as pages

    every = all_rules(rule_files)
    if format_ == "json":
        click.echo(json.dumps({"version": 1, "rules": [pages.as_data(rule) for rule in every]}, indent=1))
    else:
        output.say_lines(pages.reference(every) if format_ == "markdown" else pages.listing(every))
    return 0


@click.command()
@click.argument("rule", shell_complete=rule_names)
@rule_files.option
def explain(rule: str, rule_files: Sequence["RuleFile"]) -> int:
    """Say what a rule changes, since which release, and why.

    With `-` for RULE, read a traceback or a warning from standard input, and name its cause.
    """
    if rule == "-":
        return _explain_pasted()
    from migrate.custom_rules import all_rules
    from migrate.report import catalogue as pages

    known = {each.name: each for each in all_rules(rule_files)}
    if rule not in known:
        close = get_close_matches(rule, known, 3)
        hint = f"did you mean {' or '.join(close)}?" if close else "`torch-migrate rules` lists them"
        raise UsageError(f"no rule is called {rule!r}; {hint}")
    output.say_lines(pages.explanation(known[rule]))
    return 0


def _explain_pasted() -> int:
    from migrate.explain import recognise, render

    if sys.stdin.isatty():
        click.echo("Paste the traceback or warning, then press Ctrl-D.", err=True)
    data = sys.stdin.buffer.read()
    try:
        pasted = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError:
        pasted = data.decode("cp1252", "replace")
    if not pasted.strip():
        raise UsageError("standard input is empty; pipe or paste a traceback or a warning")
    if not (found := recognise(pasted)):
        click.echo("No known cause matches this text. `torch-migrate check` lists what is out of date in the code.")
        return 1
    output.say_lines(render(found))
    return 0
