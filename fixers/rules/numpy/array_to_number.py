from fixers.analysis.values import Array
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.uses import PERCENT_FIELD
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_TAKE_SEQUENCES = ("math.fsum", "math.prod", "math.dist", "math.sumprod")


class ArrayToNumber(Rule):
    """Take the number out of an array of one element with `.item()`.

    `float`, `int`, `'%f'`, `math` and assignment to one element accepted such an array of any rank. They now accept
    only rank 0.
    """

    name = "array-to-number"
    calls = ("builtins.float", "builtins.int", "math.*")
    labels = ((n.BinOp, "%"), (n.Assign, "="))
    before = "noise = float(np.random.randn(1))"
    after = "noise = float(np.random.randn(1).item())"

    def transform(self, node: Node, context: Context) -> Outcome:
        arrays = [each for each in _read_as_numbers(node, context) if _has_axes(each, context)]
        if not arrays:
            return None
        return fixed(
            "Only an array of rank 0 converts to a number.", [context.edit.wrap(each, "$it.item()") for each in arrays]
        )


def _read_as_numbers(node: Node, context: Context) -> list[Node]:
    match node:
        case n.Call():
            return [] if context.name(node.func) in _TAKE_SEQUENCES else node.args
        case n.BinOp(left=n.String(value=str() as text)):
            kinds = [kind for kind in PERCENT_FIELD.findall(text) if kind != "%"]
            values = node.right.children if isinstance(node.right, n.Tuple) else [node.right]
            return (
                [value for kind, value in zip(kinds, values) if kind in "dieEfFgG"] if len(kinds) == len(values) else []
            )
        case n.Assign(targets=[n.Subscript(value=owner, index=index)]) if context.value(owner).is_array:
            parts = index.children if isinstance(index, n.Tuple) else [index]
            one_element = context.value(owner).rank == len(parts) and all(context.value(part).is_int for part in parts)
            return [node.value] if one_element and context.value(owner).dtype else []
    return []


def _has_axes(node: Node, context: Context) -> bool:
    """An array from a tensor that lost its one axis with torch 0.4 has rank 0 today."""
    return context.value(node).every(
        lambda atom: type(atom) is Array and atom.rank and not atom.zero_dim and set(atom.shape or ()) <= {1, None}
    )
