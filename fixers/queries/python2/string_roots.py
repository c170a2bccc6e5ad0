"""Where a string came from: the literals and calls that it was cut or put together from."""

from collections.abc import Sequence

from fixers.analysis.values import Container, Scalar, Unknown
from fixers.context import Context
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_CUT = {"strip", "rstrip", "lstrip", "lower", "upper", "split", "rsplit", "splitlines", "partition", "replace"}
_CUT |= {"read", "readline", "readlines"}
_HAND_ON = {f"builtins.{name}" for name in ("enumerate", "list", "tuple", "sorted", "reversed", "iter", "next")}
_HAND_ON |= {"tqdm.tqdm", "itertools.islice", "csv.reader", "csv.DictReader"}


def roots(node: Node, context: Context, through_formatting: bool = False) -> list[Node]:
    """What cannot be followed further is a root too, so none is missing."""
    found, waiting, seen = [], [node], {node}
    for each in waiting:
        parts = formatted(each, context) if through_formatting else ()
        if parts or not (parts := _parts(each, context)):
            found.append(each)
        waiting += [part for part in dict.fromkeys(parts) if part not in seen]
        seen.update(parts)
    return found


def formatted(node: Node, context: Context) -> list[Node]:
    """What `str`, `%` or `format` takes in and may be a string. Python 2 kept such bytes; today they gain b''."""
    given: Sequence[Node]
    match node:
        case n.BinOp(label="%"):
            given = [node.left, *(node.right.children if isinstance(node.right, n.Tuple) else [node.right])]
        case n.Call(method="format", receiver=Node() as template):
            given = [template, *(each.value for each in node.arguments)]
        case n.Call(args=[only]) if context.name(node.func) in ("builtins.str", "builtins.unicode"):
            given = [only]
        case _:
            given = []
    return [each for each in given if _may_be_string(each, context)]


def _may_be_string(node: Node, context: Context) -> bool:
    value = context.value(node)
    return not value or bool(value.of(Unknown)) or any(atom.type in ("str", "bytes") for atom in value.of(Scalar))


def _parts(node: Node, context: Context) -> list[Node]:
    facts, value = context.facts, context.value(node)
    held = facts.makers(facts.elements(value)) if value.only(Container) else []
    earlier = [each for each in facts.origins(node) if each is not node and not facts.callees(each)]
    match node:
        case n.Name() if is_stored(node):
            binder = node.enclosing(n.For, n.ForClause, n.Assign, n.WithItem, n.Parameter, n.Statement)
            if isinstance(binder, n.For | n.ForClause):
                return [binder.iterable]
            return [binder.value] if isinstance(binder, n.Assign) else earlier
        case n.Call(args=[first, *_]) if context.name(node.func) in _HAND_ON:
            return [first]
        case n.Call(receiver=Node() as whole) if not context.name(node.func) and not facts.callees(node):
            return [whole, *node.args] if node.method == "join" else [whole] if node.method in _CUT else earlier
        case n.BinOp(label="+") | n.AugAssign(label="+="):
            return list(node.children)
        case n.Subscript():
            return earlier or [node.value]
        case n.Comprehension():
            return [node.element, *held]
        case n.List() | n.Tuple():
            return [*node.children, *held]
    return earlier
