"""Which scheduler an expression is, and where the project touches a learning rate."""

from collections.abc import Iterator

from fixers.analysis.scopes import own_nodes
from fixers.analysis.values import Instance, Object
from fixers.context import Context
from fixers.queries.control_flow import function_of
from fixers.queries.training.optimizers import SCHEDULERS, classes_of
from fixers.queries.uses import is_condition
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
        rate = isinstance(node.index, n.String) and node.index.value == "lr"
        return not own and rate and bool(group_owners(node, context))
    asks = isinstance(node, n.Attribute) and node.label in ("get_lr", "get_last_lr", "last_epoch")
    return asks and node.children[0].label != "self" and bool(kinds_of(node.children[0], context))


def group_owners(access: n.Subscript, context: Context) -> list[Node]:
    """The optimizers whose `param_groups` are read beside `group['lr']`, or where the group came from."""
    scopes = dict.fromkeys(map(function_of, [access, *context.facts.origins(access.value)]))
    read = (it for scope in scopes for it in own_nodes(scope) if isinstance(it, n.Attribute))
    return [it.value for it in read if it.label == "param_groups"]


def asked_of(made: Node, context: Context) -> set[str]:
    """The attributes that are asked of a scheduler. An empty name stands for any other use but a test for None."""
    uses = [use for use in context.facts.uses(made) if not isinstance(use.parent, n.Compare) and not is_condition(use)]
    return {use.parent.label if isinstance(use.parent, n.Attribute) else "" for use in uses}
