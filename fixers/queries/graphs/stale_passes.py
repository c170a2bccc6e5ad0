"""Optimizer steps that come between a forward pass and its backward pass."""

from collections.abc import Hashable, Iterator, Sequence

from fixers.analysis.scopes import leaves
from fixers.analysis.values import Container, Items
from fixers.context import Context
from fixers.queries.arguments import argument_for
from fixers.queries.control_flow import function_of, loops_around
from fixers.queries.graphs.forward_passes import MAX_CALLS, PassPlace, computed_from
from fixers.queries.training.optimizers import stepped
from fixers.queries.training.weights import OptimizerStep, steps_in, weights_of, weights_used
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

Stale = list[tuple[OptimizerStep, PassPlace]]
"""Each step, with a use of its weights that came before it."""


def stale_uses(loss: Node, retained: bool, context: Context) -> Stale:
    """Only a graph that is `retained`, or another from the same list, can serve in a loop's next turn."""
    return [found for place in _as_called(PassPlace(loss), context) for found in _stale(place, retained, context)]


def _as_called(loss: PassPlace, context: Context) -> Iterator[PassPlace]:
    """The loss as its own function runs it, and as each caller does."""
    yield loss
    if len(loss.calls) < MAX_CALLS - 1:
        for caller in context.facts.callers(function_of(loss.when)):
            if isinstance(caller, n.Call):
                yield from _as_called(PassPlace(loss.node, (caller, *loss.calls)), context)


def _stale(loss: PassPlace, retained: bool, context: Context) -> Iterator[tuple[OptimizerStep, PassPlace]]:
    used = None
    for depth, here in enumerate(loss.path):
        loops = [it for it in loops_around(here) if retained or _hands_out(it, loss, depth, context)]
        for step in steps_in(function_of(here), context):
            taken = (*loss.calls[:depth], step.when)
            earlier = _runs_before(taken, loss.path)
            around = next((loop for loop in loops if loop.contains(step.when)), None)
            if not (earlier or around) or not _is_noticed(step, context):
                continue
            if used is None:
                used = [(it, weights_used(it.node, context)) for it in computed_from(loss, context)]
            trained = weights_of(_as_given(step.optimizer, loss.calls[:depth], context), context)
            uses = [(it, weights & trained) for it, weights in used if weights & trained]
            if around and not (retained or earlier) and _is_target(step.optimizer, around):
                uses = _shared(uses)  # each loss has an optimizer of its own
            for use, _ in uses:
                from_before = around and (not use.past.isdisjoint(loops) or not any(map(around.contains, use.path)))
                if from_before or earlier and _runs_before(use.path, taken):
                    yield step, use


def _hands_out(loop: Node, loss: PassPlace, depth: int, context: Context) -> bool:
    """Whether each turn takes another of some losses that were all computed beforehand."""
    if not isinstance(loop, n.For) or not _is_target(_as_given(loss.node, loss.calls[depth:], context), loop):
        return False
    given = loop.iterable.args if isinstance(loop.iterable, n.Call) else [loop.iterable]
    return bool(given) and all(context.value(it).only(Container, Items) for it in given)


def _is_target(node: Node, loop: Node) -> bool:
    targets = loop.target.find(n.Name) if isinstance(loop, n.For) and isinstance(node, n.Name) else ()
    return loop.contains(node) and any(it.label == node.label for it in targets)


def _shared(uses: list[tuple[PassPlace, set[Hashable]]]) -> list[tuple[PassPlace, set[Hashable]]]:
    return [(use, own) for use, own in uses if any(own & theirs and it.when is not use.when for it, theirs in uses)]


def _is_noticed(step: OptimizerStep, context: Context) -> bool:
    """An optimizer of the project's own writes as it always did."""
    optimizer = stepped(step.call, context)
    return (
        optimizer is not None and context.facts.is_a(optimizer, "torch.optim.") and not context.facts.callees(step.call)
    )


def _as_given(optimizer: Node, calls: Sequence[n.Call], context: Context) -> Node:
    for call in reversed(calls):
        if function_of(optimizer) in context.facts.callees(call):
            optimizer = argument_for(optimizer, call, context) or optimizer
    return optimizer


def _runs_before(first: Sequence[Node], second: Sequence[Node]) -> bool:
    """Of two paths of calls from one function. Two arms of a branch never both run, and `continue` skips the rest."""
    for one, other in zip(first, second):
        if one is not other:
            return one.site < other.site and _leads_to(one, other)
    return False


def _leads_to(one: Node, other: Node) -> bool:
    for owner in one.ancestors():
        if owner.contains(other):
            return not isinstance(owner, n.If | n.IfExp)
        if isinstance(owner, n.Block) and leaves(owner):
            break
    return False
