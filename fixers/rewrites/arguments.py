"""Edits of a call's arguments."""

from collections.abc import Collection, Iterable, Sequence

from fixers.context import Context
from fixers.edits.model import Edit
from fixers.queries.callees import Callee
from fixers.syntax import nodes as n


def without(
    called: Callee, names: Sequence[str], unwanted: Collection[n.Argument], context: Context, keep_slot: bool = False
) -> list[Edit]:
    """Remove arguments, and name the positional ones after them. With `keep_slot`, the last stays to be replaced."""
    arguments = list(called.call.arguments[called.skip :])
    positions = sorted(map(arguments.index, unwanted))
    named = [
        context.edit.rename(argument, name)
        for argument, name in list(zip(arguments, names))[positions[0] :]
        if not argument.label and argument not in unwanted
    ]
    return named + context.edit.remove_items(called.call, [arguments[i] for i in positions[: -keep_slot or None]])


def name_arguments(context: Context, arguments: Iterable[tuple[str, n.Argument]]) -> list[Edit]:
    """Give each argument its keyword."""
    return [context.edit.rename(argument, name) for name, argument in arguments if argument.label != name]
