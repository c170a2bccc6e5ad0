"""Which tensors are views of others."""

from typing import NamedTuple

from fixers.analysis.values import Tensor
from fixers.context import Context
from fixers.queries.origins import steps_back
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_VIEWS = {"view", "view_as", "squeeze", "unsqueeze", "t", "transpose", "permute", "expand", "expand_as", "narrow"}
_VIEWS |= {"select", "unfold", "reshape", "flatten"}
_SEVERAL_VIEWS = {"chunk", "split", "unbind"}
_MAY_PASS_ON = {"contiguous", "cpu", "cuda", "to", "float", "double", "type", "type_as"}


class View(NamedTuple):
    call: Node
    """The expression that makes it."""
    base: Node
    single: bool = True
    """False if the expression gives several views, of which this is one."""


def views_behind(node: Node, context: Context, depth: int = 3) -> list[View]:
    """The views among all that a tensor can be. A conversion with nothing to do passes a view on."""
    found = []
    for step in steps_back(node, context):
        operation = context.tensor_call(step)
        if operation and operation.op in _VIEWS | _SEVERAL_VIEWS:
            found.append(View(step, operation.subject, operation.op in _VIEWS))
        elif operation and operation.op in _MAY_PASS_ON and depth:
            found += [View(step, it.base) for it in views_behind(operation.subject, context, depth - 1)[:1]]
        elif isinstance(step, n.Subscript) and context.value(step.value).tensors and _only_slices(step, context):
            found.append(View(step, step.value))
        elif isinstance(loop := step.parent, n.For | n.ForClause) and context.value(loop.iterable).tensors:
            found += [View(step, loop.iterable, single=False)] * (step is loop.target)
    return found


def _only_slices(subscript: n.Subscript, context: Context) -> bool:
    parts = subscript.index.children if isinstance(subscript.index, n.Tuple) else [subscript.index]
    return not any(isinstance(part, n.List) or context.value(part).of(Tensor) for part in parts)
