from collections.abc import Iterator

from fixers.analysis.values import Array, Scalar, Tensor, Value
from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.uses import PERCENT_FIELD
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_TAKE_SEQUENCES = ("math.fsum", "math.prod", "math.dist", "math.sumprod")


class ArrayToNumber(Rule):
    """Take the number out of an array of one element with `.item()`.

    `float`, `int`, `'%f'`, `math` and assignment to one element accepted such an array of any rank. They now accept
    only rank 0.
    """

    name = "array-to-number"
    calls = ("builtins.float", "builtins.int", "numpy.float", "numpy.int", "math.*")
    labels = ((n.BinOp, "%"), (n.Assign, "="))
    before = "noise = float(np.random.randn(1))"
    after = "noise = float(np.random.randn(1).item())"

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        message = "Only an array of rank 0 converts to a number."
        for number in _read_as_numbers(node, context):
            value = context.value(number)
            if not any(map(_has_axes, value.of(Array))):
                continue
            if value.every(lambda atom: type(atom) in (Array, Tensor) or type(atom) is Scalar and atom.numpy):
                yield fixed(message, context.edit.wrap(number, "$it.item()"))
            elif _is_never_a_tensor(value):
                yield fixed(message, context.edit.wrap(number, "numpy.asarray($it).item()"))
            elif any(set(array.shape or ()) == {1} for array in value.of(Array)):
                yield todo(f"{message} Where this is an array of one element, use `.item()`.", at=number)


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


def _has_axes(array: Array) -> bool:
    """An array from a tensor that lost its one axis with torch 0.4 has rank 0 today."""
    return bool(array.shape) and not array.zero_dim and set(array.shape or ()) <= {1, None}


def _is_never_a_tensor(value: Value) -> bool:
    return value.only(Array, Scalar) and not any(atom.boxed for atom in value.of(Scalar))
