"""Match a call's arguments to the parameters of an old signature."""

from fixers.analysis.values import Instance
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.edits.templates import concatenate
from fixers.queries.control_flow import function_of
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


def bind(call: n.Call, parameters: str) -> dict[str, n.Argument] | None:
    """The arguments by parameter, or None if they do not fit. `a|b` is a parameter `a` that was also called `b`."""
    spellings = [each.split("|") for each in parameters.split()]
    bound = {names[0]: argument for names, argument in zip(spellings, call.arguments) if not argument.label}
    bound |= {names[0]: argument for names in spellings for argument in call.arguments if argument.label in names}
    return bound if len(bound) == len(call.arguments) and not call.starred else None


def bind_values(call: n.Call, parameters: str, receiver: Node | None = None) -> dict[str, Node] | None:
    """A method's `receiver` takes the first parameter."""
    first, _, rest = parameters.partition(" ")
    bound = bind(call, rest if receiver else parameters)
    if bound is None:
        return None
    return {name: argument.value for name, argument in bound.items()} | (
        {first.partition("|")[0]: receiver} if receiver else {}
    )


def prepend_argument(context: Context, call: n.Call, template: str) -> Edit:
    if not call.arguments:
        return context.edit.add_argument(call, template)
    start = call.arguments[0].outer_start
    return context.edit.splice(call, start, start, concatenate([context.edit.code(call, template), ", "]))


def argument_for(name: Node, call: n.Call, context: Context) -> Node | None:
    """What the call passes for the parameter that this name reads."""
    function = function_of(name)
    if not isinstance(name, n.Name) or not isinstance(function, n.FunctionDef):
        return None
    names = [it.name for it in function.parameters.items if it.label not in ("*", "**")]
    if name.label not in names:
        return None
    owner = context.value(function.parameters.items[0].target)
    bound = function.enclosing(n.ClassDef) is not None and owner.of(Instance) and call.method != "__init__"
    position = names.index(name.label) - bool(bound)
    return call.arg(position, name.label) if position >= 0 else None
