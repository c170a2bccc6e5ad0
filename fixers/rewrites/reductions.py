"""What `size_average` and `reduce` amount to as a `reduction`."""

from fixers.analysis.values import NOTHING
from fixers.context import Context
from fixers.edits.model import Code, Edit
from fixers.queries.callees import Callee
from fixers.queries.training.losses import given, parameters
from fixers.rewrites.arguments import without
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

MEAN = "'mean'"
_LITERALS = {"True": True, "1": True, "False": False, "0": False}


def flags_of(called: Callee, context: Context) -> dict[str, n.Argument]:
    """The old flags that the call sets."""
    found = {name: given(called, name) for name in ("size_average", "reduce")}
    return {name: it for name, it in found.items() if it and not context.value(it.value).is_none}


def choice(flag: Node | None, on: Code | str, off: Code | str, context: Context) -> Code | str:
    """A flag that is absent or None counts as on."""
    if flag is None or flag.text in _LITERALS:
        return on if flag is None or _LITERALS[flag.text] else off
    value, template = context.value(flag), "$on if $flag else $off"
    if NOTHING in value.atoms or value.unknown and not context.predates("reduction-argument").surely:
        template = (
            "$off if $flag is False else $on" if value.is_scalar("bool") else "$on if $flag in (None, True) else $off"
        )
    return context.edit.code(flag, template, flag=flag, on=on, off=off)


def reduction_of(flags: dict[str, n.Argument], context: Context) -> Code | str:
    average, reduce = (flags[name].value if name in flags else None for name in ("size_average", "reduce"))
    return choice(reduce, choice(average, MEAN, "'sum'", context), "'none'", context)


def with_reduction(called: Callee, reduction: Code | str, context: Context) -> list[Edit]:
    """Make `reduction` the call's only word on the matter."""
    old = [it for name in ("size_average", "reduce", "reduction") if (it := given(called, name))]
    if not old:
        return [context.edit.add_argument(called.call, "reduction=$it", it=reduction)]
    edits = without(called, parameters(called.name) or [], old, context, keep_slot=reduction != MEAN)
    if reduction != MEAN:
        edits.append(context.edit.replace(max(old, key=lambda it: it.start), "reduction=$it", it=reduction))
    return edits
