"""`rules` and `explain`."""

import json

import click

from migrate.cli.completion import rule_names
from migrate.errors import UsageError


@click.command()
@click.option("--format", "format_", type=click.Choice(["text", "json", "markdown"]), default="text")
def rules(format_: str) -> int:
    """List the rules, by family."""
    from fixers.rule import catalogue
    from migrate.report import catalogue as pages

    every = list(catalogue().values())
    if format_ == "json":
        click.echo(json.dumps({"version": 1, "rules": [pages.as_data(rule) for rule in every]}, indent=1))
    else:
        click.echo(pages.reference(every) if format_ == "markdown" else pages.listing(every), nl=False)
    return 0


@click.command()
@click.argument("rule", shell_complete=rule_names)
def explain(rule: str) -> int:
    """Say what a rule changes, since which release, and why."""
    from difflib import get_close_matches

    from fixers.rule import catalogue
    from migrate.report import catalogue as pages

    if rule not in catalogue():
        close = get_close_matches(rule, catalogue(), 3)
        hint = f"did you mean {' or '.join(close)}?" if close else "`torch-migrate rules` lists them"
        raise UsageError(f"no rule is called {rule!r}; {hint}")
    click.echo(pages.explanation(catalogue()[rule]), nl=False)
    return 0
