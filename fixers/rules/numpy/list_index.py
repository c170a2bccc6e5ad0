from fixers.analysis.values import Container, Value, as_value
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class ListIndex(Rule):
    """Index with a tuple, not a list, to give one slice for each axis.

    NumPy read a list that holds a slice as a tuple, and now refuses it. Torch still accepts it, with a warning.
    """

    name = "list-of-slices"
    kinds = (n.Subscript,)
    before = "column = grid[[slice(None), 0]]"
    after = "column = grid[tuple([slice(None), 0])]"

    def transform(self, node: n.Subscript, context: Context) -> Outcome:
        index = context.value(node.index)
        if (
            not index.only(Container)
            or index.common("kind") != "list"
            or context.facts.defines(node.value, "__getitem__")
            and not context.value(node.value).unknown
        ):
            return None
        sliced = [_holds_slices(as_value(atom), context) for atom in index.of(Container)]
        if not any(sliced):
            return None
        edit = context.edit.wrap(node.index, "tuple($it)")
        if all(sliced):
            return fixed("A list of slices must be a tuple.", edit)
        return todo("A list of slices must be a tuple, but a list of positions comes here too, and must stay one.")


def _holds_slices(index: Value, context: Context) -> bool:
    held = context.facts.elements(index)
    sliced = any(getattr(atom, "name", "") in ("builtins.slice", "builtins.Ellipsis") for atom in held.atoms)
    return sliced or any(_is_slice(each, context) for each in context.facts.makers(held))


def _is_slice(node: Node, context: Context) -> bool:
    if isinstance(node, n.Subscript):
        return context.name(node.value) == "numpy.s_"
    return isinstance(node, n.Call) and context.name(node.func) == "builtins.slice"
