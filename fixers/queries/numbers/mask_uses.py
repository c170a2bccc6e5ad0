"""Where a tensor serves as a mask."""

from collections.abc import Iterator

from fixers.analysis.library.operators import COMPARISONS
from fixers.analysis.values import BOOL, Tensor, Unknown
from fixers.context import Context, remembered
from fixers.queries.methods import KEEP_DTYPE, KEEP_ORDER
from fixers.queries.origins import operation_of, steps_back
from fixers.queries.uses import call_taking, indexed_by, is_written, method_name, method_on, speaks_for_all
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

MASKING = ("masked_fill", "masked_fill_", "masked_select", "masked_scatter", "masked_scatter_", "masked_copy_")
_BINARY = (
    "zeros",
    "ones",
    "eye",
    "zeros_like",
    "ones_like",
    "new_zeros",
    "new_ones",
    "zero_",
    "bernoulli",
    "bernoulli_",
)
_COMPARING = ("eq", "ne", "gt", "ge", "lt", "le")
_RESHAPING = KEEP_DTYPE | {"to"}
_KEEP_VALUES = KEEP_ORDER | {
    "triu",
    "tril",
    "triu_",
    "tril_",
    "from_numpy",
    "tensor",
    "array",
    "Variable",
    "ByteTensor",
}


def mask_argument(call: Node, context: Context) -> Node | None:
    if isinstance(call, n.Call) and context.name(call.func) == "torch.where":
        return call.arg(0, "condition") if len(call.arguments) == 3 else None
    operation = context.tensor_call(call)
    return operation.arg(0, "mask") if operation and operation.op in MASKING else None


def selects(node: Node, context: Context, by_index: bool = True, surely: bool = False) -> bool:
    """Whether the value that the node computes is used to select elements: somewhere, or `surely` on every path."""
    for use in context.facts.uses(node):
        if surely and not speaks_for_all(use, node, context):
            continue
        call, indexed, following = call_taking(use), indexed_by(use), method_on(use)
        if call and mask_argument(call, context) is use or by_index and indexed and context.value(indexed).tensors:
            return True
        if (
            following
            and following.method in _RESHAPING
            and use is node
            and selects(following, context, by_index, surely)
        ):
            return True
    return False


def reshaped_uses(node: Node, context: Context) -> Iterator[Node]:
    """The uses of the value, and of its views and copies."""
    waiting, seen = [node], {node.site}
    while waiting:
        for use in context.facts.uses(waiting.pop()):
            yield use
            part = use.parent if isinstance(use.parent, n.Subscript) and use is use.parent.value else None
            onward = method_on(use) if method_name(use) in (*_RESHAPING, "detach") else part
            if onward and onward.site not in seen:
                seen.add(onward.site)
                waiting.append(onward)


def may_be_mask(node: Node, context: Context) -> bool:
    """Whether it is the result of a comparison, which may be of tensors, of arrays or of numbers."""
    value = context.value(node)
    if not value.only(Tensor, Unknown) or value.dtype not in (None, BOOL):
        return False
    steps = [it for it in steps_back(node, context) if not isinstance(it, n.AugAssign)]
    return bool(steps) and all(map(_compares, steps))


def _compares(node: Node) -> bool:
    return isinstance(node, n.Compare) and node.label in COMPARISONS or getattr(node, "method", "") in _COMPARING


@remembered
def kinds_shown(node: Node, context: Context, depth: int = 2) -> set[str]:
    """What the uses of a value, and of arithmetic on it, prove: a `tensor`, an `array`, or `either` but no number."""
    found = {"tensor"} if context.value(node).is_tensor else set()
    for use in context.facts.uses(node):
        if name := method_name(use):
            array, tensor = (context.interfaces.exists(f"{cls}.{name}") for cls in ("numpy.ndarray", "torch.Tensor"))
            found |= {"either" if array and tensor else "array" if array else "tensor"} if array or tensor else set()
        elif depth and isinstance(use.parent, n.BinOp | n.Compare):
            onward = kinds_shown(use.parent, context, depth - 1)
            alone = all(it is use or context.value(it).is_number for it in use.parent.children)
            found |= onward if alone else set()
    return found


@remembered
def is_binary(node: Node, context: Context, depth: int = 6) -> bool:
    """Whether it surely holds nothing but 0 and 1."""
    if (value := context.value(node)).dtype == BOOL or value.const in (0, 1):
        return True
    steps = steps_back(node, context)
    return bool(depth and steps) and all(_made_binary(step, context, depth - 1) for step in steps)


def _made_binary(step: Node, context: Context, depth: int) -> bool:
    name = operation_of(step, context)
    if isinstance(step, n.Compare) or context.value(step).dtype == BOOL:
        return True
    if not all(_keeps_binary(use, context) for use in context.facts.uses(step)):
        return False
    match step:
        case n.BinOp(label="-", left=n.Number(value=1)):
            return is_binary(step.right, context, depth)
        case n.BinOp(label="*" | "&" | "|" | "^") | n.List() | n.Tuple():
            return all(is_binary(part, context, depth) for part in step.children)
        case n.Subscript(value=source) | n.Attribute(label="data" | "T", value=source):
            return is_binary(source, context, depth)
        case n.Call() if name in _KEEP_VALUES:
            called_on = step.receiver if step.receiver and not context.name(step.func) else step.arg(0)
            data = called_on is not None and not context.value(called_on).is_int
            return called_on is not None and data and is_binary(called_on, context, depth)
    return name in _BINARY or name == "fill_" and isinstance(step, n.Call) and is_binary(step.args[0], context, depth)


def _keeps_binary(use: Node, context: Context) -> bool:
    """Whether the use leaves the tensor alone, or stores 0 or 1 in it."""
    match use.parent:
        case n.Subscript(parent=n.Assign(value=stored)) if is_stored(use.parent) and use is use.parent.value:
            return context.value(stored).const in (0, 1)
        case n.Attribute(label="fill_" | "scatter_" | "index_fill_" | "masked_fill_", parent=n.Call(args=[*_, stored])):
            return context.value(stored).const in (0, 1)
    return method_name(use) in (*_BINARY, "triu_", "tril_") or not is_written(use, context)
