from fixers.analysis.values import Array, Container, Items, Ref, Tensor, Value
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.rules.ops.provenance import made_by
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_LONGEST = 31
"""A longer list was never read as a tuple."""


class ListAsIndexTuple(Rule):
    """Index several dimensions with a tuple, not a list.

    A short list of slices, lists or tensors is read as a tuple. That warns, and is due to change its meaning.
    """

    name = "list-as-index-tuple"
    changed_in = "torch 2.8"
    kinds = (n.Subscript,)
    before = "picked = torch.eye(2)[[[0, 1], [1, 0]]]"
    after = "picked = torch.eye(2)[[0, 1], [1, 0]]"

    def transform(self, node: n.Subscript, context: Context) -> Outcome:
        index, subject = context.value(node.index), context.value(node.value)
        if not index.every(lambda atom: type(atom) is Container and atom.kind == "list"):
            return None
        held, known = context.facts.elements(index), context.facts.items(index)
        slices = any(ref.name in ("builtins.slice", "builtins.Ellipsis") for ref in held.of(Ref))
        slices = slices or any(made_by(each, context, "slice") for each in node.index.find(n.Call))
        slices = slices or any(maker.text.startswith("slice(") for maker in context.facts.makers(held))
        nested = known is not None and len(known) <= _LONGEST and any(map(_is_sequence, known))
        nested = nested or any(_one_list_per_axis(maker, context) for maker in context.facts.makers(index))
        if not (subject.is_tensor and (slices or nested) or slices and subject.unknown and "torch" in node.file.text):
            return None
        if isinstance(node.index, n.List) and len(node.index.children) > 1:
            inside = node.index.children
            edits = [
                context.edit.splice(node.index, node.index.start, inside[0].outer_start, ""),
                context.edit.splice(node.index, inside[-1].outer_end, node.index.end, ""),
            ]
            return fixed("The list was read as a tuple.", edits)
        return fixed("The list was read as a tuple.", context.edit.wrap(node.index, "tuple($it)"))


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
