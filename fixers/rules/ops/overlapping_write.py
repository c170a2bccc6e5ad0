from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.origins import made_by
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class OverlappingWrite(Rule):
    """Copy a slice before writing it over an overlapping one.

    Shifting a tensor within itself now raises, and so does arithmetic in place on an expanded tensor.
    """

    name = "overlapping-write"
    kinds = (n.Assign, n.AugAssign)
    methods = ("copy_", "add_", "sub_", "mul_", "div_")
    before = """
        frames = torch.zeros(4, 84)
        frames[:-1] = frames[1:]
    """
    after = """
        frames = torch.zeros(4, 84)
        frames[:-1] = frames[1:].clone()
    """

    def transform(self, node: n.Assign | n.AugAssign | n.Call, context: Context) -> Outcome:
        target, source = (node.receiver, node.arg(0)) if isinstance(node, n.Call) else (node.children[0], node.value)
        if not target or not source:
            return None
        copies = isinstance(node, n.Assign) or getattr(node, "method", "") == "copy_"
        if not copies and context.value(target).is_tensor and made_by(target, context, "expand", "expand_as"):
            return todo("The elements of an expanded tensor share memory, so this now raises. Clone it first.")
        if not (isinstance(target, n.Subscript) and isinstance(source, n.Subscript)):
            return None
        if target.value.text != source.value.text or not context.value(source.value).is_tensor:
            return None
        pairs = list(zip(_parts(target), _parts(source)))
        if any(_disjoint(*pair) for pair in pairs) or not any(_shifted(*pair) for pair in pairs):
            return None
        edit = context.edit.wrap(source, "$it.clone()")
        if copies:
            return fixed("The two slices overlap.", edit)
        return todo("The two slices overlap, and the old result depended on the order of the writes.", edit)


def _parts(subscript: n.Subscript) -> list[Node]:
    return list(subscript.index.children) if isinstance(subscript.index, n.Tuple) else [subscript.index]


def _shifted(a: Node, b: Node) -> bool:
    return isinstance(a, n.Slice) and isinstance(b, n.Slice) and a.text != b.text


def _disjoint(a: Node, b: Node) -> bool:
    if not (isinstance(a, n.Slice) and isinstance(b, n.Slice)):
        return isinstance(a, n.Number) and isinstance(b, n.Number) and a.text != b.text
    return bool(a.step or b.step) or _ends_before(a, b) or _ends_before(b, a)


def _ends_before(a: n.Slice, b: n.Slice) -> bool:
    if isinstance(a.upper, n.Number) and isinstance(b.lower, n.Number):
        return a.upper.value.real <= b.lower.value.real
    return bool(a.upper) and a.upper.text == b.lower.text
