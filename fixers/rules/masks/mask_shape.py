from fixers.analysis.library.shapes import count
from fixers.analysis.values import BOOL, BYTE, Shape
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.numbers.mask_uses import MASKING
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class MaskShape(Rule):
    """Give a mask the shape of the tensor that it selects from.

    It only needed as many elements, which were paired in order. Its shape must match now.
    """

    name = "mask-shape"
    kinds = (n.Subscript,)
    methods = MASKING
    calls = ("torch.masked_select",)
    before = "cost = torch.rand(6, 1)\ncost[torch.rand(2, 3) > 0.5] = 0"
    after = "cost = torch.rand(6, 1)\ncost[(torch.rand(2, 3) > 0.5).reshape_as(cost)] = 0"

    def transform(self, node: n.Subscript | n.Call, context: Context) -> Outcome:
        tensor: Node | None
        mask: Node | None
        if isinstance(node, n.Subscript):
            tensor, mask = node.children
        else:
            operation = context.tensor_call(node)
            tensor, mask = operation and operation.subject, operation and operation.arg(0, "mask")
        if not tensor or not mask or not (given := context.value(mask)).is_tensor or given.dtype not in (BOOL, BYTE):
            return None
        if not context.value(tensor).is_tensor or not context.predates("paired-by-count").maybe:
            return None
        wanted, shape = context.value(tensor).shape, given.shape
        if not wanted or not shape or not _differ(wanted, shape, broadcasts=isinstance(node, n.Call)):
            return None
        if (count(wanted) and count(shape) and count(wanted) != count(shape)) or not context.before("paired-by-count"):
            return None
        message = "The mask matched the tensor only in its number of elements."
        if not can_repeat(tensor, context, Cost.COMPUTATION):
            return todo(f"{message} Give it the tensor's shape.")
        edit = context.edit.wrap(mask, "$it.reshape_as($tensor)", tensor=tensor.text)
        if _may_stretch(wanted, shape):
            return todo("A mask must now have the tensor's shape. Reshape it, or expand it if it is smaller.", edit)
        return fixed(message, edit)


def _differ(tensor: Shape, mask: Shape, broadcasts: bool) -> bool:
    """Whether today's torch has reason to refuse the pair. An unknown size is taken not to be 1."""
    if broadcasts:
        return any(None not in (a, b) and 1 not in (a, b) and a != b for a, b in zip(tensor[::-1], mask[::-1]))
    return len(mask) > len(tensor) or any(a != b and (1 in (a, b) or None not in (a, b)) for a, b in zip(tensor, mask))


def _may_stretch(tensor: Shape, mask: Shape) -> bool:
    """Whether the mask may have been broadcast, and so have fewer elements."""
    if len(mask) > len(tensor) or count(tensor) and count(mask):
        return False
    pairs = list(zip(tensor[::-1], mask[::-1]))
    return all(a == b or b == 1 or a != 1 and None in (a, b) for a, b in pairs)
