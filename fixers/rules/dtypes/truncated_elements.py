from collections.abc import Iterator

from fixers.analysis.values import FLOAT, Container, Value
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_CONSTRUCTORS = tuple(f"torch.{kind}Tensor" for kind in ("Long", "Int", "Short", "Char", "Byte"))
_INTEGERS = {f"torch.{name}" for name in ["long", "int", "short", "int64", "int32", "int16", "int8", "uint8"]}


class TruncatedElements(Rule):
    """Truncate float tensors in a list from which an integer tensor is made.

    Such elements, as the corners of a box often are, lost their fractions. They are refused now.
    """

    name = "truncated-elements"
    calls = (*_CONSTRUCTORS, "torch.tensor", "torch.as_tensor")
    example_era = ((1, 4), (3, 7))
    before = "box = torch.rand(4)\ncorner = torch.LongTensor([box[0], box[1]])"
    after = "box = torch.rand(4)\ncorner = torch.LongTensor([int(box[0]), int(box[1])])"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        data, dtype = call.arg(0, "data"), call.arg(None, "dtype")
        integers = context.name(call.func) in _CONSTRUCTORS or dtype and context.name(dtype) in _INTEGERS
        if not data or not integers:
            return None
        if isinstance(data, n.List | n.Tuple):
            floats = [item for item in _elements(data) if _is_float_tensor(context.value(item))]
            edits = [context.edit.wrap(item, "int($it)") for item in floats]
        elif _is_sequence(whole := context.value(data)) and _is_float_tensor(context.facts.elements(whole)):
            edits = [context.edit.wrap(data, "[int(each) for each in $it]")]
        else:
            return None
        return fixed("A float tensor no longer passes for an integer here.", *edits) if edits else None


def _elements(node: Node) -> Iterator[Node]:
    for item in node.children:
        yield from _elements(item) if isinstance(item, n.List | n.Tuple) else [item]


def _is_sequence(value: Value) -> bool:
    return value.every(lambda atom: type(atom) is Container and atom.kind == "list")


def _is_float_tensor(value: Value) -> bool:
    return value.is_tensor and value.dtype == FLOAT
