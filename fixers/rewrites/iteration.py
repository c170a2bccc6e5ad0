"""Make a loop over a vector give Python numbers, as it did in torch 0.3."""

from collections.abc import Iterator

from fixers.analysis.values import BOOL, Value
from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.purity import is_dotted_name
from fixers.queries.uses import HASHERS, conversion, needs_number, passed_to, used_as_number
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
        target = _target_of(node, iterable, context)
        rank = 1 + _depth(target)
        if not any(tensor.rank in (rank, None) for tensor in plain):
            continue
        names = [it for it in target.walk() if isinstance(it, n.Name)] if target else []
        uses = [use for name in names for use in context.facts.uses(name)]
        consumer = _consumer(node, context) if value.is_tensor else None
        required = consumer in HASHERS or any(needs_number(use, context) for use in uses)
        tested = any(passed_to(use, context) in _TYPE_TESTS for use in uses)
        spelt = consumer == "builtins.str" or any(_is_spelt(use, context) for use in uses)
        numbers = required or any(used_as_number(name, context) for name in names)
        known = any(tensor.rank == rank for tensor in plain)
        if not (numbers or tested or spelt or known) or not context.before("zero-dim-results"):
            continue
        all_plain = len(plain) == len(value.tensors)
        if all_plain and (template := _listed(value, iterable, rank, numbers and not tested, required)):
            edit = context.edit.wrap(iterable, template, x=iterable.text)
            yield fixed("The elements were Python numbers.", edit, at=iterable, certain=required)
        elif required or tested:
            yield todo("Where this is a tensor, its elements were numbers. Pass `.tolist()` there.", at=iterable)


def _target_of(node: Node, iterable: Node, context: Context) -> Node | None:
    """What gets each element, also by way of `enumerate` or `zip`."""
    if isinstance(node, n.For | n.ForClause):
        return node.target
    loop, name = node.parent, context.name(node.func) if isinstance(node, n.Call) else None
    if not isinstance(node, n.Call) or not isinstance(loop, n.For | n.ForClause) or type(loop.target) is not n.Tuple:
        return None
    position = {"builtins.enumerate": 1, "builtins.zip": node.args.index(iterable) if iterable in node.args else 0}
    parts = loop.target.children
    return parts[position[name]] if name in position and position[name] < len(parts) and not node.starred else None


def _depth(target: Node | None) -> int:
    """How many dimensions the target takes apart: 1 in `for i, j in pairs`."""
    return 1 + max(map(_depth, target.children), default=0) if isinstance(target, n.Tuple | n.List) else 0


def _consumer(node: Node, context: Context) -> str | None:
    """The function that gets the elements: `set` in `set(x)`, and `str` in `map(str, x)`."""
    name = context.name(node.func) if isinstance(node, n.Call) else None
    return context.name(node.args[0]) if name == "builtins.map" and isinstance(node, n.Call) else name


def _is_spelt(use: Node, context: Context) -> bool:
    return passed_to(use, context) == "builtins.str" or conversion(use) == "s"


def _listed(value: Value, iterable: Node, rank: int, numbers: bool, required: bool) -> str | None:
    """A form that is right for all that the value can be. `numbers` says that each element is used as one number."""
    listed = ".byte().tolist()" if all(tensor.dtype == BOOL for tensor in value.tensors) else ".tolist()"
    if value.is_tensor and (value.rank == rank or required):
        return f"$it{listed}"
    if value.is_tensor and numbers and rank == 1:  # the rows of a column passed for numbers too
        return f"$it.reshape(-1){listed}"
    if value.unknown or not is_dotted_name(iterable):  # what is unknown may have been a Variable
        return None
    tests = ["torch.is_tensor($x)"] * (not value.is_tensor) + [f"$x.dim() == {rank}"] * any(
        it.rank != rank for it in value.tensors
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
