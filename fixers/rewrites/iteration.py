"""Make a loop over a vector give Python numbers, as it did in torch 0.3."""

from collections.abc import Iterator

from fixers.analysis.values import BOOL, Value
from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.purity import is_dotted_name
from fixers.queries.uses import needs_number, passed_to, used_as_number
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

CONSUMERS = (
    *(f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "sum")),
    *(f"builtins.{name}" for name in ("enumerate", "zip", "map", "filter", "min", "max")),
    *("collections.Counter", "itertools.izip", "itertools.groupby", "itertools.chain", "itertools.product"),
)


_TYPE_TESTS = ("builtins.isinstance", "builtins.hasattr", "builtins.type", "torch.is_tensor")


def numbers_for_loops(node: Node, context: Context) -> Iterator[Proposal]:
    """One for each plain tensor that this node iterates over."""
    for iterable in iterated(node, context):
        value = context.value(iterable)
        plain = [tensor for tensor in value.tensors if tensor.variable is False and not tensor.zero_dim]
        if not any(tensor.rank in (1, None) for tensor in plain):
            continue
        target = node.target if isinstance(node, n.For | n.ForClause) else None
        uses = list(context.facts.uses(target)) if target else []
        required = any(needs_number(use, context) for use in uses)
        tested = any(passed_to(use, context) in _TYPE_TESTS for use in uses)
        numbers = required or (target is not None and used_as_number(target, context))
        if not (numbers or tested or any(tensor.rank == 1 for tensor in plain)) or not context.before(
            "zero-dim-results"
        ):
            continue
        all_plain = len(plain) == len(value.tensors)
        if all_plain and (template := _listed(value, iterable, numbers and not tested, required)):
            edit = context.edit.wrap(iterable, template, x=iterable.text)
            yield fixed("The elements were Python numbers.", edit, at=iterable, certain=required)
        elif required or tested:
            yield todo("Where this is a tensor, its elements were numbers. Pass `.tolist()` there.", at=iterable)


def _listed(value: Value, iterable: Node, numbers: bool, required: bool) -> str | None:
    """A form that is right for all that the value can be. `numbers` says that each element is used as one number."""
    listed = ".byte().tolist()" if all(tensor.dtype == BOOL for tensor in value.tensors) else ".tolist()"
    if value.is_tensor and (value.rank == 1 or required):
        return f"$it{listed}"
    if value.is_tensor and numbers:  # the rows of a column passed for numbers too
        return f"$it.reshape(-1){listed}"
    if value.unknown or not is_dotted_name(iterable):  # what is unknown may have been a Variable
        return None
    tests = ["torch.is_tensor($x)"] * (not value.is_tensor) + ["$x.dim() == 1"] * any(
        it.rank != 1 for it in value.tensors
    )
    return f"$x{listed} if {' and '.join(tests)} else $it"


def iterated(node: Node, context: Context) -> Iterator[Node]:
    match node:
        case n.For() | n.ForClause():
            yield node.iterable
        case n.Assign(targets=[n.Tuple() | n.List()]) | n.Argument(label="*"):
            yield node.value
        case n.AugAssign(label="+=") if (
            not context.value(node.target).tensors and context.facts.items(context.value(node)) is None
        ):
            yield from [node.value] if context.value(node.target).common("kind") == "list" else []
        case n.Call(method="extend" | "update", receiver=Node() as receiver) if context.value(receiver).common("kind"):
            yield from node.args[:1]
        case n.Call() if (name := context.name(node.func)) in CONSUMERS:
            compares_arguments = name in ("builtins.min", "builtins.max") and len(node.args) > 1
            yield from [] if compares_arguments else node.args[:1] if name == "builtins.sum" else node.args
