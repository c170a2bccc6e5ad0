"""Whether a value is a pandas frame or series, traced back to the call that made it."""

from typing import NamedTuple

from fixers.context import Context, remembered
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_LEAVE_PANDAS = {"values", "as_matrix", "to_numpy", "tolist", "to_dict", "shape", "unique", "size", "item", "to_list"}
_KEEP_THE_AXES = {"loc", "iloc", "ix", "copy", "head", "tail", "sample", "dropna", "fillna", "astype", "replace"}
_KEEP_THE_AXES |= {"drop", "drop_duplicates", "sort_values", "sort_index", "query", "append"}


class Frames(NamedTuple):
    makers: list[n.Call]
    """The calls of pandas that the value may derive from."""
    sure: bool
    """It derives from nothing else."""
    same_axes: bool
    """And its rows and columns are labelled as they were there."""


@remembered
def frames(node: Node, context: Context) -> Frames:
    makers, sure, same_axes, waiting, seen = [], True, True, [node], {node}
    for each in waiting:
        if isinstance(each, n.Call) and (context.name(each.func) or "").startswith("pandas."):
            makers.append(each)
        elif not context.value(each).is_none:
            earlier = _earlier(each, context)
            sure &= bool(earlier)
            same_axes &= each.label in _KEEP_THE_AXES if _steps_into(each) else not isinstance(each, n.BinOp)
            waiting += [part for part in earlier if part not in seen]
            seen.update(earlier)
    return Frames(makers, sure and bool(makers), sure and bool(makers) and same_axes)


def _steps_into(node: Node) -> bool:
    return isinstance(node, n.Attribute) and node.value.text != "self"


def _earlier(node: Node, context: Context) -> list[Node]:
    value = context.value(node)
    if value.tensors or value.is_array or value.common("kind") or value.common("type"):
        return []
    origins = [each for each in context.facts.origins(node) if each is not node and not context.facts.callees(each)]
    match node:
        case n.Call() if context.name(node.func):
            return []
        case n.Call(func=n.Attribute() as part) if not context.facts.callees(node):
            return [part]
        case n.Subscript(value=part) if not context.value(part).common("kind") and not context.facts.callees(node):
            return [part]
        case n.BinOp() | n.Compare() | n.UnaryOp():
            return [each for each in node.children if not context.value(each).is_number]
        case n.Attribute() if _steps_into(node):
            return [] if node.label in _LEAVE_PANDAS else [node.value]
    return origins
