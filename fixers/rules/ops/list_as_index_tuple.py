from fixers.analysis.values import Array, Container, Items, Ref, Tensor, Value
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_LONGEST = 31
"""A longer list was never read as a tuple."""


class ListAsIndexTuple(Rule):
    """Index several dimensions with a tuple, not a list.

    A short list of slices, lists or tensors is read as a tuple. That warns, and is due to change its meaning.
    """

    name = "list-as-index-tuple"
    kinds = (n.Subscript,)
    before = "picked = torch.eye(2)[[[0, 1], [1, 0]]]"
    after = "picked = torch.eye(2)[[0, 1], [1, 0]]"

    def transform(self, node: n.Subscript, context: Context) -> Outcome:
        index, subject = context.value(node.index), context.value(node.value)
        if not subject.is_tensor or not index.every(lambda atom: type(atom) is Container and atom.kind == "list"):
            return None
        lists = [Value(frozenset((atom,))) for atom in index.of(Container)]
        makers = [each for each in context.facts.makers(index) if not context.facts.callees(each)]
        tuples = [_holds_slices(each, node.index, context) or _is_nested(each, context) for each in lists]
        by_axis = [_one_list_per_axis(maker, context) for maker in makers]
        if not any(tuples + by_axis):
            return None
        if not all(tuples) and not (by_axis and all(by_axis)):
            return note("Some of the lists that get here are read as tuples, which warns. Make those tuples.")
        if isinstance(node.index, n.List) and len(node.index.children) > 1:
            inside = node.index.children
            edits = [
                context.edit.splice(node.index, node.index.start, inside[0].outer_start, ""),
                context.edit.splice(node.index, inside[-1].outer_end, node.index.end, ""),
            ]
            return fixed("The list was read as a tuple.", edits)
        return fixed("The list was read as a tuple.", context.edit.wrap(node.index, "tuple($it)"))


def _holds_slices(listed: Value, written: Node, context: Context) -> bool:
    held = context.facts.elements(listed)
    made = (*context.facts.makers(held), *written.find(n.Call))
    return any(ref.name in ("builtins.slice", "builtins.Ellipsis") for ref in held.of(Ref)) or any(
        isinstance(each, n.Call) and context.name(each.func) == "builtins.slice" for each in made
    )


def _is_nested(listed: Value, context: Context) -> bool:
    known = context.facts.items(listed)
    return known is not None and len(known) <= _LONGEST and any(map(_is_sequence, known))


def _one_list_per_axis(maker: Node, context: Context) -> bool:
    """Coordinates that were transposed: `list(zip(*pairs))`, `pairs.t().tolist()` or `list(pairs.t())`."""
    if not isinstance(maker, n.Call):
        return False
    listed = maker.arg(0) if context.name(maker.func) == "builtins.list" else None
    source = maker.receiver if maker.method == "tolist" else listed
    if isinstance(source, n.Call) and context.name(source.func) == "builtins.zip":
        return source.starred
    transposed = isinstance(source, n.Call) and source.method == "t" or source is not None and source.label == "T"
    return source is not None and transposed and context.value(source).rank == 2


def _is_sequence(value: Value) -> bool:
    return value.only(Container, Items) or (
        value.only(Tensor, Array) and bool(value.rank) and not value.common("zero_dim")
    )
