"""Which weights an optimizer trains, and where it steps, also inside helpers."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from fixers.analysis.scopes import own_nodes
from fixers.analysis.values import Instance, Object
from fixers.context import Context
from fixers.queries.arguments import argument_for
from fixers.queries.control_flow import bound_to, function_of
from fixers.queries.training.optimizers import stepped
from fixers.queries.training.schedulers import makers
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class OptimizerStep(NamedTuple):
    call: n.Call
    optimizer: Node
    """As far out as it can be followed: the argument of a helper, and not its parameter."""
    when: n.Call
    """The step itself, or the call of the helper that takes it."""


def steps_in(function: Node, context: Context) -> list[OptimizerStep]:
    """In source order. Each function's are found once, and serve all of its callers."""
    known = context.once("steps by function", dict[int, list[OptimizerStep]])
    if function.site not in known:
        known[function.site] = []  # for a function that calls itself
        known[function.site] = [
            step for it in own_nodes(function) if isinstance(it, n.Call) for step in _steps_at(it, context)
        ]
    return known[function.site]


def _steps_at(call: n.Call, context: Context) -> Iterator[OptimizerStep]:
    if optimizer := stepped(call, context):
        yield OptimizerStep(call, optimizer, call)
    for function in context.facts.callees(call):
        found = {(it.call, _outside(it.optimizer, function, call, context)): None for it in steps_in(function, context)}
        yield from (OptimizerStep(step, optimizer, call) for step, optimizer in found)


def _outside(optimizer: Node, function: Node, call: n.Call, context: Context) -> Node:
    return function_of(optimizer) is function and argument_for(optimizer, call, context) or optimizer


def identity(node: Node, context: Context) -> set[Hashable]:
    value = context.value(node)
    if value.is_tensor:
        return set(value.sources)
    return {*value.of(Object), *value.of(Instance)}


def weights_of(optimizer: Node, context: Context) -> set[Hashable]:
    """The modules and tensors that it was given."""
    given = [it.arg(0, "params") for it in makers(optimizer, context) if isinstance(it, n.Call)]
    given += [bound_to(name) for it in given if it for name in it.find(n.Name) if name.parent and not name.parent.label]
    found: set[Hashable] = set()
    for node in (node for it in given if it for node in it.walk()):
        owner = isinstance(node.parent, n.Attribute) and node.parent.label in ("parameters", "named_parameters")
        if owner or isinstance(node.parent, n.List | n.Tuple) and context.value(node).is_tensor:
            found |= identity(node, context)
    return found


def weights_used(node: Node, context: Context) -> set[Hashable]:
    """A tensor itself; of a call, the module that is called and those that it is a part of."""
    if not isinstance(node, n.Call):
        return identity(node, context) if context.value(node).is_tensor else set()
    found, owner = set[Hashable](), node.func
    if context.facts.is_a(owner, "torch.nn.", "torchvision.") or node.method == "forward":
        while isinstance(owner, n.Attribute | n.Subscript):
            found, owner = found | identity(owner, context), owner.value
        found |= identity(owner, context)
    return found
