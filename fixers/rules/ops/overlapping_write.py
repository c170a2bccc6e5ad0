from fixers.context import Context, TensorCall
from fixers.findings import fixed, todo
from fixers.queries.graphs.views import is_grid
from fixers.queries.origins import steps_back
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_OTHER_WRITES = {"masked_fill_", "masked_scatter_", "index_fill_", "index_copy_", "index_add_", "index_put_"}
_OTHER_WRITES |= {"scatter_", "scatter_add_", "clamp_", "addcmul_", "addcdiv_", "normal_", "uniform_", "bernoulli_"}


class OverlappingWrite(Rule):
    """Copy a slice before writing it over an overlapping one.

    Shifting a tensor within itself now raises, and so does a write to an expanded tensor.
    """

    name = "overlapping-write"
    kinds = (n.Assign, n.AugAssign)
    methods = ("copy_", "add_", "sub_", "mul_", "div_", *sorted(_OTHER_WRITES))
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
        if not target or isinstance(node, n.Assign) and not isinstance(target, n.Subscript):
            return None
        if expansions := _expansions(target, context):
            return todo(
                f"Line {expansions[0].line} of {expansions[0].file.path} expands this tensor, so its elements share "
                "memory, and a write to it is now refused. Clone it there, if each is meant to have its own value.",
                [context.edit.wrap(it, "$it.clone()") for it in expansions],
            )
        if isinstance(target, n.Name) and context.value(target).tensors and is_grid(target, context):
            return todo("The elements of a grid from meshgrid share memory, so a write to it is now refused. Clone it.")
        copies = isinstance(node, n.Assign) or getattr(node, "method", "") == "copy_"
        if not (isinstance(target, n.Subscript) and isinstance(source, n.Subscript)) or _is_other_write(node):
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


def _is_other_write(node: Node) -> bool:
    return isinstance(node, n.Call) and node.method in _OTHER_WRITES


def _expansions(target: Node, context: Context) -> list[Node]:
    """The calls, in any function, that repeated the tensor of which all or a slice is written."""
    indices = _parts(target) if isinstance(target, n.Subscript) and context.value(target.value).tensors else []
    tensor = target.children[0] if indices else target
    if isinstance(tensor, n.Attribute) and tensor.label == "data":
        tensor = tensor.value
    if not context.value(tensor).tensors:
        return []
    calls = (context.tensor_call(it) for it in steps_back(tensor, context))
    found = (it for it in calls if it and it.op in ("expand", "expand_as"))
    return [it.call for it in found if _repeats(it, [context.value(index).is_int for index in indices], context)]


def _repeats(expansion: TensorCall, picked: list[bool], context: Context) -> bool:
    """Whether a dimension may have grown, of those in which no one position is `picked`."""
    old, new = context.value(expansion.subject).shape, context.value(expansion.call).shape
    if old is None or new is None or len(old) > len(new):
        return not any(picked)
    sizes = zip((1,) * (len(new) - len(old)) + old, new, [*picked, *[False] * len(new)])
    return any(before == 1 and after != 1 and not single for before, after, single in sizes) or (
        not picked and set(old) == {None}
    )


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
