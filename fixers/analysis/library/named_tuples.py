"""Named tuples, which hold the transitions and saved actions of reinforcement learning."""

from typing import Any

from fixers.analysis.library.containers import known_items
from fixers.analysis.library.registry import Result, function, method
from fixers.analysis.state import Invocation
from fixers.analysis.values import UNKNOWN, Value, constant, items

NAMED_TUPLE = "collections.namedtuple"


@function(NAMED_TUPLE)
def _define(call: Invocation) -> Result:
    given = call.arg(1, "field_names") or UNKNOWN
    names = [name.const for name in known_items(call.frame.heap, given) or [given]]
    if not all(isinstance(name, str) for name in names):
        return UNKNOWN
    return call.new_object(NAMED_TUPLE, **{"<fields>": constant(" ".join(names).replace(",", " "))})


def bound_fields(kind: Any, call: Invocation) -> dict[str, Value]:
    """What each field gets from a call of the tuple's class."""
    names = (call.frame.heap.read(kind, "<fields>").const or "").split()
    return {name: call.arg(position, name) or UNKNOWN for position, name in enumerate(names)}


@method("__call__", NAMED_TUPLE)
def _make(kind: Any, call: Invocation) -> Result:
    fields = bound_fields(kind, call)
    return items(fields.values(), tuple(fields)) if fields else UNKNOWN
