from collections.abc import Iterator

from fixers.analysis.values import BOOL
from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.rule import Rule
from fixers.rules.usage import needs_number, used_as_number
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_CONSUMERS = (
    *(f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "sum")),
    *(f"builtins.{name}" for name in ("enumerate", "zip", "map", "filter", "min", "max")),
    *("collections.Counter", "itertools.izip", "itertools.groupby", "itertools.chain", "itertools.product"),
)


class TensorIteration(Rule):
    """Loop over a vector's numbers with `.tolist()`.

    Iterating over a plain 1-d Tensor gave Python numbers, and today gives 0-dim tensors: a set of them keeps its
    duplicates, and a vocabulary look-up misses.
    """

    name = "tensor-iteration"
    changed_in = "torch 0.4"
    kinds = (n.For, n.ForClause, n.Assign)
    calls = _CONSUMERS
    methods = ("extend", "update")
    labels = ((n.Argument, "*"), (n.AugAssign, "+="))
    before = "ids = torch.randperm(5)\nwords = [vocabulary[i] for i in ids]"
    after = "ids = torch.randperm(5)\nwords = [vocabulary[i] for i in ids.tolist()]"

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        if context.dating.era.torch >= (0, 4):
            return
        for iterable in _iterated(node, context):
            value = context.value(iterable)
            plain = [tensor for tensor in value.tensors if tensor.variable is False and not tensor.zero_dim]
            if not any(tensor.rank in (1, None) for tensor in plain):
                continue
            target = node.target if isinstance(node, n.For | n.ForClause) else None
            required = target is not None and any(needs_number(use, context) for use in context.facts.uses(target))
            vector = value.rank == 1 or required or (target is not None and used_as_number(target, context))
            if not vector or not context.before((0, 4)):
                continue
            if value.is_tensor and len(plain) == len(value.tensors):
                template = "$it.byte().tolist()" if value.dtype == BOOL else "$it.tolist()"
                yield fixed(
                    "The elements were Python numbers.",
                    context.edit.wrap(iterable, template),
                    at=iterable,
                    certain=required,
                )
            elif required:
                yield todo("Where this is a tensor, its elements were numbers. Pass `.tolist()` there.", at=iterable)


def _iterated(node: Node, context: Context) -> Iterator[Node]:
    match node:
        case n.For() | n.ForClause():
            yield node.iterable
        case n.Assign(targets=[n.Tuple() | n.List()]) | n.Argument():
            yield node.value
        case n.AugAssign() if (
            not context.value(node.target).tensors and context.facts.items(context.value(node)) is None
        ):
            yield from [node.value] if context.value(node.target).common("kind") == "list" else []
        case n.Call(method="extend" | "update", receiver=Node() as receiver) if context.value(receiver).common("kind"):
            yield from node.args[:1]
        case n.Call() if (name := context.name(node.func)) in _CONSUMERS:
            compares_arguments = name in ("builtins.min", "builtins.max") and len(node.args) > 1
            yield from [] if compares_arguments else node.args[:1] if name == "builtins.sum" else node.args
