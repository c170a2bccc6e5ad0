"""Where a tensor serves as a mask."""

from fixers.context import Context
from fixers.rules.usage import call_taking, indexed_by, method_on
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

MASKING = ("masked_fill", "masked_fill_", "masked_select", "masked_scatter", "masked_scatter_", "masked_copy_")
_RESHAPING = (
    "unsqueeze",
    "squeeze",
    "view",
    "expand",
    "expand_as",
    "view_as",
    "cuda",
    "to",
    "t",
    "repeat",
    "contiguous",
)


def mask_argument(call: Node, context: Context) -> Node | None:
    if isinstance(call, n.Call) and context.name(call.func) == "torch.where":
        return call.arg(0, "condition") if len(call.arguments) == 3 else None
    operation = context.tensor_call(call)
    return operation.arg(0, "mask") if operation and operation.op in MASKING else None


def selects(node: Node, context: Context, by_index: bool = True) -> bool:
    """Whether the value that the node computes is used, somewhere, to select elements."""
    for use in context.facts.uses(node):
        call, indexed, following = call_taking(use), indexed_by(use), method_on(use)
        if call and mask_argument(call, context) is use or by_index and indexed and context.value(indexed).tensors:
            return True
        if (
            following
            and following.method in _RESHAPING
            and following is not node
            and use is node
            and selects(following, context, by_index)
        ):
            return True
    return False
