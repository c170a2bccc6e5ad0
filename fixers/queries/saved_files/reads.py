"""What the code does with a loaded checkpoint, and what that shows the file to hold."""

from collections.abc import Iterator

from fixers.analysis.scopes import scope_of
from fixers.context import Context
from fixers.queries.origins import history
from fixers.queries.uses import call_taking, method_on, passed_to
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_MODULES_HAVE = {"eval", "train", "state_dict", "load_state_dict", "parameters", "named_parameters", "modules"}
_MODULES_HAVE |= {"named_modules", "children", "named_children", "forward", "zero_grad", "step"}
_TENSORS_HAVE = {"data", "shape", "dtype", "device", "grad", "grad_fn", "requires_grad", "ndim", "layout", "names"}
_TENSORS_HAVE |= {"T", "mT", "H", "mH", "real", "imag", "nbytes", "itemsize", "volatile", "type", "index"}
_CONVERSIONS = {"to", "cuda", "cpu", "float", "double", "half"}
_TESTS = ("builtins.isinstance", "builtins.hasattr", "builtins.type", "torch.is_tensor")


def parts_read(load: Node, context: Context) -> dict[str, Node]:
    """By each key that the result must have, the expression that reads it."""
    found: dict[object, Node] = {}
    for use in context.facts.uses(load):
        part, call = use.parent, method_on(use)
        if isinstance(part, n.Subscript) and part.value is use and not is_stored(part):
            found[context.value(part.index).const] = part
        elif call and call.method == "pop" and len(call.arguments) == 1:
            found[context.value(call.args[0]).const] = call
    return {key: part for key, part in found.items() if isinstance(key, str)}


def is_loaded(node: Node, context: Context) -> bool:
    """Whether it may be the result of `torch.load`, or an entry of that."""
    steps = history(node, context, lambda step: type(step) is n.Subscript)
    return any(isinstance(step, n.Call) and context.name(step.func) == "torch.load" for step in steps)


def is_state_dict(node: Node, context: Context) -> bool:
    """Whether it is only given to `load_state_dict`."""
    calls = [call_taking(use) for use in context.facts.uses(node)]
    return bool(calls) and all(call and call.method == "load_state_dict" for call in calls)


def object_use(load: Node, context: Context) -> Node | None:
    """A use of the result, or of a part of it, that no tensor or plain container allows."""
    return next((use for uses in _uses_of_parts(load, context) for use in uses if _needs_object(use, context)), None)


def is_sure(load: Node, use: Node, context: Context) -> bool:
    """Whether the use cannot be meant for another value, or for only some of the files that are loaded here."""
    uses = next(each for each in _uses_of_parts(load, context) if use in each)
    if any(passed_to(each, context) in _TESTS for each in uses):
        return False
    guarded = (it for it in use.ancestors() if isinstance(it, n.Try) and it.handlers and not it.contains(load))
    return not any(scope_of(it) is scope_of(use) for it in guarded)


def _uses_of_parts(load: Node, context: Context) -> Iterator[list[Node]]:
    waiting, seen = [load], {load}
    while waiting:
        uses = list(context.facts.uses(waiting.pop(0)))
        yield uses
        parts = [part for use in uses for part in _parts(use) if part not in seen]
        seen.update(parts)
        waiting += parts


def _parts(use: Node) -> list[Node]:
    match use.parent:
        case n.Subscript() as part if part.value is use:
            return [part]
        case n.Assign(targets=[n.Tuple() | n.List() as target]):
            return list(target.children)
        case n.For() | n.ForClause() as loop if use is loop.iterable:
            return [loop.target]
    call = method_on(use)
    return [call] if call and call.method in {*_CONVERSIONS, "get", "pop"} else []


def _needs_object(use: Node, context: Context) -> bool:
    parent = use.parent
    if not isinstance(parent, n.Attribute):
        return isinstance(parent, n.Call) or passed_to(use, context) in ("torch.from_numpy", "builtins.vars")
    if method_on(use):
        return parent.label in _MODULES_HAVE
    return not (is_stored(parent) or parent.label in _TENSORS_HAVE or parent.label.startswith(("is_", "_")))
