"""Whether a value is a pandas frame or series, traced back to the call that made it."""

from fixers.context import Context, remembered
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_LEAVE_PANDAS = {"values", "as_matrix", "to_numpy", "tolist", "to_dict", "shape", "unique", "size", "item", "to_list"}
_MOST_ORIGINS = 100
"""A value with more has passed through a general helper, and says nothing about this use."""


@remembered
def frame_makers(node: Node, context: Context, depth: int = 6) -> list[n.Call]:
    """The calls of pandas that the value derives from; none if it may not be pandas' at all."""
    value = context.value(node)
    if not depth or value.tensors or value.is_array or value.common("kind") or value.common("type"):
        return []
    match node:
        case n.Call() if name := context.name(node.func):
            return [node] if name.startswith("pandas.") else []
        case n.Call(func=n.Attribute() as part) | n.Subscript(value=part) if not context.facts.callees(node):
            return frame_makers(part, context, depth - 1)
        case n.Attribute() if node.label in _LEAVE_PANDAS:
            return []
        case n.Attribute() if node.value.text != "self":
            return frame_makers(node.value, context, depth - 1)
    origins = [each for each in context.facts.origins(node) if each is not node and not context.facts.callees(each)]
    if len(origins) > _MOST_ORIGINS:
        return []
    return list(dict.fromkeys(maker for origin in origins for maker in frame_makers(origin, context, depth - 1)))
