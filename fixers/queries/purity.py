"""Whether an edit may write an expression a second time."""

from enum import IntEnum

from fixers.context import Context
from fixers.queries.origins import operation_of
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_DRAWS = ("rand", "normal", "bernoulli", "multinomial", "dropout", "sample", "rsample")
_CONVERSIONS = ("long", "squeeze", "contiguous", "detach", "to")
_WRAPPERS = ("torch.tensor", "torch.as_tensor", "torch.from_numpy")


class Cost(IntEnum):
    """Of evaluating an expression again. Each includes those before it."""

    LOOKUP = 1
    """A name, with any attributes and subscripts."""
    CONVERSION = 2
    ARITHMETIC = 3
    """Literals and operators."""
    COMPUTATION = 4
    """Calls of torch that draw nothing and change nothing."""


def can_repeat(node: Node, context: Context, up_to: Cost = Cost.LOOKUP) -> bool:
    """Whether evaluating it twice gives the same value, does nothing else, and costs no more than this."""
    if any(isinstance(part, n.Yield | n.Await | n.NamedExpr) for part in node.walk()):
        return False
    if (
        is_lookup(node)
        or up_to >= Cost.ARITHMETIC
        and not any(isinstance(part, n.Call | n.Comprehension) for part in node.walk())
    ):
        return True
    if up_to >= Cost.CONVERSION and _only_converts(node, context):
        return True
    return up_to >= Cost.COMPUTATION and all(_is_pure(call, context) for call in node.find(n.Call))


def _only_converts(node: Node, context: Context) -> bool:
    if not isinstance(node, n.Call):
        return False
    if context.name(node.func) in _WRAPPERS:
        return len(node.arguments) == 1 and all(
            can_repeat(it, context) and not context.value(it).tensors for it in node.args
        )
    plain = node.method in _CONVERSIONS and not any(any(it.find(n.Call)) for it in node.arguments)
    return plain and node.receiver is not None and can_repeat(node.receiver, context, Cost.CONVERSION)


def _is_pure(call: n.Call, context: Context) -> bool:
    name, qualified = operation_of(call, context), context.name(call.func) or ""
    known = context.tensor_call(call) or qualified in ("builtins.len", "builtins.int")
    tensor = call.receiver is None or context.value(call.receiver).is_tensor or name == "size"
    harmless = qualified.startswith(("torch.", "math.")) or bool(known) and tensor
    return harmless and not name.endswith("_") and not name.startswith(_DRAWS)


def is_lookup(node: Node) -> bool:
    return isinstance(node, n.Name | n.Attribute | n.Subscript) and not any(node.find(n.Call))


def is_dotted_name(node: Node) -> bool:
    """A name or dotted name, which can be evaluated twice."""
    return isinstance(node, n.Name) or (isinstance(node, n.Attribute) and is_dotted_name(node.value))
