"""Where a tensor lives, and which value at hand can tell."""

import re

from fixers.analysis.guesses import ABOUT_GPU
from fixers.analysis.scopes import scope_of
from fixers.analysis.values import Class, Instance, Object, Ref
from fixers.context import Context, remembered
from fixers.edits.model import Edit
from fixers.queries.devices.guards import changes_defaults
from fixers.queries.uses import call_of, call_taking, is_written, method_name, passed_to
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

VARIABLE = "torch.autograd.Variable"
_FACTORY_NAMES = ("zeros", "ones", "eye", "full", "arange", "linspace", "rand", "randn", "tensor")
FACTORIES = tuple(f"torch.{name}" for name in _FACTORY_NAMES)

_WITH_WEIGHT = tuple(f"torch.nn.{name}" for name in ("Linear", "Conv", "Embedding"))
_RECURRENT = tuple(f"torch.nn.{name}" for name in ("LSTM", "GRU", "RNN"))
_MOST_STEPS = 80
_GPU = re.compile(r"""f?(['"])cuda(?::\d+|(?P<open>:(?:%\w|\{.*\})?))?\1""")


def moves_to_gpu(call: n.Call, context: Context) -> bool:
    """`x.cuda(...)` of anything but an optimizer, or what surely has a `cuda` of the project's own."""
    if call.method != "cuda" or call.receiver is None or call.receiver.text.startswith("super("):
        return False
    if context.name(call.receiver) or context.facts.is_a(call.receiver, "torch.optim."):
        return False
    return context.value(call.receiver).unknown or not overrides(call.receiver, "cuda", context)


def is_cuda_call(node: Node, context: Context) -> bool:
    """`x.cuda(...)` of a tensor or a module, which has a `to` that does the same."""
    if not isinstance(node, n.Call) or node.method != "cuda" or node.receiver is None or node.starred:
        return False
    facts, receiver = context.facts, node.receiver
    if overrides(receiver, "cuda", context) or overrides(receiver, "to", context) or _is_storage(receiver, context):
        return False
    # A number or a list has no `cuda`, so it never gets here in a program that works.
    others = (atom for atom in context.value(receiver).atoms if type(atom) in (Instance, Object, Class, Ref))
    return all(
        any(name.startswith(("torch.nn.", "torchvision.models.")) for name in facts.classes(it)) for it in others
    )


def overrides(receiver: Node, method: str, context: Context) -> bool:
    """Whether it may have a method of the project's own. An attribute such as `self.cuda = True` is none."""
    functions = (it for it in context.facts.project.summaries if re.search(rf"\bdef {method}\b", it.text))
    return context.facts.defines(receiver, method) and context.once((overrides, method), lambda: any(functions))


def _is_storage(node: Node, context: Context) -> bool:
    """Made as one, or the argument of a function that tells `torch.load` where to put it."""
    made = (it.func.label for it in (node, *context.facts.origins(node)) if isinstance(it, n.Call))
    if any(name in ("storage", "untyped_storage") or name.endswith("Storage") for name in made):
        return True
    function = node.enclosing(n.FunctionDef, n.Lambda)
    if not isinstance(function, n.FunctionDef | n.Lambda) or not context.value(node).unknown:
        return False
    places = context.facts.appearances(function)
    handed = any(
        passed_to(it, context) == "torch.load" or it.parent and it.parent.label == "map_location" for it in places
    )
    return bool(handed)


def named_gpu(literal: n.String) -> Node | None:
    """The expression that spells a GPU with this string: `'cuda:0'`, `'cuda:%d' % index` and the like."""
    found = _GPU.fullmatch(literal.text) if "cuda" in literal.text else None
    match literal.parent:
        case _ if not found or not found["open"] or literal.children:
            return literal if found else None
        case n.BinOp(label="%" | "+", left=left) as formatted if left is literal:
            return formatted
        case n.Attribute(label="format", parent=n.Call() as formatted):
            return formatted
    return None


def is_destination(value: Node, context: Context) -> bool:
    """The device of `x.to(...)`, or of one of torch's factories or loaders."""
    call, keyword = call_taking(value), value.parent.label if value.parent else ""
    if call is None:
        return False
    if call.method == "to" and call.receiver and (keyword == "device" or value is call.arg(0)):
        return context.value(call.receiver).unknown or not overrides(call.receiver, "to", context)
    module, _, function = passed_to(value, context).rpartition(".")
    named = keyword in ("device", "map_location") or function == "Generator"
    return module in ("torch", "torch.jit") and named and function != "device"


def is_index_handed_on(index: Node, context: Context) -> bool:
    """To a call that is converted or listed itself."""
    taker = call_taking(index)
    moves = taker is not None and taker.method == "cuda"
    return moves or is_destination(index, context) or "torch.cuda." in passed_to(index, context)


def makes_tensors(kind: Node, context: Context) -> bool:
    """Whether a tensor type is called, cast to, or kept for that. To test against one needs no GPU."""
    cast = call_taking(kind)
    kept = isinstance(kind.parent, n.Assign | n.Parameter | n.Return) or bool(cast and context.facts.callees(cast))
    return kept or bool(call_of(kind) or cast and cast.method == "type")


def gpu_index(call: n.Call, context: Context) -> Node | None:
    """The number in `x.to(0)` or `torch.ones(1, device=0)`, which always means a GPU."""
    index = call.arg(0 if call.method == "to" else None, "device")
    if not index or not is_destination(index, context):
        return None
    asked = isinstance(index, n.Call) and index.func.label in ("current_device", "get_device")
    return index if asked or context.value(index).is_int else None


def names_no_gpu(call: n.Call) -> bool:
    return all(argument.label in ("async", "non_blocking") for argument in call.arguments)


def moved(call: n.Call, device: str, context: Context) -> list[Edit]:
    """`.cuda(non_blocking=True)` as `.to(device, non_blocking=True)`."""
    edit = context.edit
    if not call.arguments:
        return [edit.rename(call.func, "to"), edit.add_argument(call, device)]
    start = call.arguments[0].start
    text = [edit.splice(call, start, start, part) for part in (edit.code(call, device), ", ")]
    return [edit.rename(call.func, "to"), *text]


def is_made_here(node: Node, context: Context) -> bool:
    """A new tensor straight from a factory, which nothing else holds."""
    if not isinstance(node, n.Call):
        return False
    name = context.name(node.func) or ""
    if name == VARIABLE:
        return bool(node.args) and is_made_here(node.args[0], context)
    if name in FACTORIES or (name.startswith("torch.") and name.endswith("Tensor") and len(node.args) > 1):
        return not node.argument(None, "out")
    return not name and node.receiver is not None and is_made_here(node.receiver, context)


@remembered
def is_changed(node: Node, context: Context, depth: int = 3) -> bool:
    """Whether the tensor that this expression computes is later written in place, or trained."""
    for use in context.facts.uses(node):
        holder = use.parent if isinstance(use.parent, n.Attribute) and use.parent.label == "data" else use
        callee, call = passed_to(use, context), call_taking(use)
        if is_written(holder, context) and method_name(holder) != "detach_" or callee == "torch.nn.Parameter":
            return True
        if call and callee == VARIABLE:
            flag = call.arg(1, "requires_grad")
            if (flag and flag.text != "False") or not depth or is_changed(call, context, depth - 1):
                return True
    return False


def is_on_cpu(node: Node, context: Context) -> bool:
    """What a constructor made, or what comes from `self`, may be a parameter or a buffer, which moves unseen."""
    value = context.value(node)
    if not value.is_tensor or value.common("device") != "cpu" or changes_defaults(context):
        return False
    makers = [node, *context.facts.origins(node)]
    of_self = (part for maker in makers for part in maker.find(n.Attribute) if part.value.label == "self")
    return not any(scope_of(maker).label == "__init__" for maker in makers) and not any(
        context.value(part).tensors or context.value(part).unknown for part in of_self
    )


def may_be_on_gpu(node: Node, context: Context) -> bool:
    """Whether the tensor is computed from one that the code moves to a GPU."""
    waiting = [node]
    seen: set[int] = set()
    while waiting and len(seen) < _MOST_STEPS:
        for maker in context.facts.origins(waiting.pop()):
            if maker.site not in seen:
                seen.add(maker.site)
                if _may_move_to_gpu(maker, context):
                    return True
                waiting += _placed_like(maker, context)
    return False


def _may_move_to_gpu(node: Node, context: Context) -> bool:
    if not isinstance(node, n.Call):
        return False
    target = node.arg(0 if node.method == "to" else None, "device")
    if target is None or target.text[1:-1] == "cpu":
        return node.method == "cuda"
    spelt = (it.text for it in (target, *context.facts.origins(target)) if not isinstance(it, n.Statement))
    return context.value(target).unknown or any(map(ABOUT_GPU.search, spelt))


def _placed_like(node: Node, context: Context) -> list[Node]:
    """The tensors whose device the expression takes."""
    if is_stored(node):
        return [unpacking.value] if (unpacking := node.enclosing(n.Assign)) else []
    parts = [node.value] if isinstance(node, n.Subscript) else list(node.children)
    if isinstance(node, n.Call):
        if node.method in ("cpu", "to", "type", "type_as") or node.argument(None, "device"):
            return []
        parts = [node.receiver] if node.receiver and context.value(node.receiver).tensors else node.args
    return [part for part in parts if context.value(part).tensors]


def device_at_hand(node: Node, context: Context) -> str | None:
    """Inside `forward`: the device of the module's layers, through its input or else through a weight."""
    function = scope_of(node)
    owner = scope_of(function)
    if not isinstance(function, n.FunctionDef) or function.label != "forward" or not isinstance(owner, n.ClassDef):
        return None
    layers = _layers(owner, context)
    for call in function.find(n.Call):
        if call.func.text in layers and call.args and _is_input(call.args[0], node, function, context):
            return f"{call.args[0].text}.device"
    weighted = (text for text, kind in layers.items() if kind.startswith(_WITH_WEIGHT))
    reparametrised = {"weight_norm", "spectral_norm"} & context.facts.project.mentioned
    return None if reparametrised else next((f"{text}.weight.device" for text in weighted), None)


def _layers(owner: n.ClassDef, context: Context) -> dict[str, str]:
    """The class of each layer that `__init__` always makes; none if the module spreads itself over devices."""
    setup = owner.methods.get("__init__")
    if setup is None or any(call.method in ("cuda", "cpu", "to") for call in setup.find(n.Call)):
        return {}
    if any(call.method == "cpu" for call in owner.find(n.Call)):
        return {}
    made = {
        each.targets[0].text: context.name(each.value.func) or ""
        for each in setup.body.statements
        if isinstance(each, n.Assign) and isinstance(each.value, n.Call) and each.targets[0].text.startswith("self.")
    }
    return {text: kind for text, kind in made.items() if kind.startswith((*_WITH_WEIGHT, *_RECURRENT))}


def _is_input(name: Node, at: Node, function: n.FunctionDef, context: Context) -> bool:
    """A tensor parameter that still has its first value, both where a layer takes it and at `at`."""
    if not isinstance(name, n.Name) or not context.value(name).is_tensor or name.enclosing(n.Branch, n.For, n.While):
        return False
    first, *later = context.edit.spelling(name).visible(name.label, name) or [name]
    statements = [binder.enclosing(n.Statement) or binder for binder in later]
    in_loop = later and at.enclosing(n.For, n.While)
    untouched = all(statement.end >= max(name.end, at.end) for statement in statements)
    return function.parameters.contains(first) and untouched and not in_loop
