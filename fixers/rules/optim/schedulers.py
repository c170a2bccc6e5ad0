"""Which scheduler an expression is, and where the project touches a learning rate."""

from collections.abc import Iterator

from fixers.analysis.values import Instance, Object
from fixers.context import Context
from fixers.rules.optim.flow import SCHEDULERS, classes_of
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

CHAINED = {"StepLR", "MultiStepLR", "ExponentialLR", "CosineAnnealingLR"}
"""These now scale the optimizer's present rate, where they computed it from the epoch."""


def kinds_of(node: Node, context: Context) -> set[str]:
    return {name.removeprefix(SCHEDULERS) for name in classes_of(node, context) if name.startswith(SCHEDULERS)}


def makers(node: Node, context: Context) -> list[Node]:
    """The calls that made the objects."""
    value = context.value(node)
    sites = {atom.site for atom in value.of(Object)} | {atom.site for atom in value.of(Instance)}
    return [context.facts.project.node(site) for site in sorted(sites) if site]


def rate_accesses(context: Context) -> Iterator[Node]:
    """Every `group['lr']` of a parameter group, and every question to a scheduler about its state."""

    def sites() -> Iterator[int]:
        for number, summary in enumerate(project.summaries):
            if summary.mentioned & {"param_groups", "get_lr", "get_last_lr", "last_epoch"}:
                yield from (node.site for node in project.file(number).nodes if _touches_rate(node, context))

    project = context.facts.project
    return map(project.node, context.once("rate accesses", lambda: list(sites())))


def _touches_rate(node: Node, context: Context) -> bool:
    if isinstance(node, n.Subscript):
        scope = node.enclosing(n.ClassDef)
        own = scope is not None and any(base.startswith("torch.optim.") for base in context.facts.bases(scope))
        return not own and isinstance(node.index, n.String) and node.index.value == "lr" and _of_group(node)
    asks = isinstance(node, n.Attribute) and node.label in ("get_lr", "get_last_lr", "last_epoch")
    return asks and node.children[0].label != "self" and bool(kinds_of(node.children[0], context))


def _of_group(node: n.Subscript) -> bool:
    scope = node.enclosing(n.FunctionDef, n.Module)
    return scope is not None and "param_groups" in scope.text
