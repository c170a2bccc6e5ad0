"""Completion in the shell."""

import click


def rule_names(_context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """An option takes families too, and a comma-separated list, of which the last word is completed."""
    from fixers.engine.catalogue import catalogue

    names = set(catalogue())
    if isinstance(parameter, click.Option):
        names |= {"all", "default", *(rule.family for rule in catalogue().values())}
    before, comma, word = typed.rpartition(",")
    return [before + comma + name for name in sorted(names) if name.startswith(word)]


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> int:
    """Print the script that completes commands, options and rule names.

    In ~/.bashrc, for example:  eval "$(torch-migrate completion bash)"
    """
    from click.shell_completion import shell_complete

    command = context.find_root().command
    return shell_complete(command, {}, "torch-migrate", "_TORCH_MIGRATE_COMPLETE", f"{shell}_source")
