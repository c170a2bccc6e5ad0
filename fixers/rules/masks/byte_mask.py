from collections.abc import Iterator

from fixers.analysis.values import BOOL, BYTE
from fixers.context import Context
from fixers.findings import Proposal, fixed
from fixers.queries.numbers.mask_uses import MASKING, is_binary, mask_argument
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class ByteMask(Rule):
    """Select with a bool mask, not a uint8 one.

    `masked_fill` and its relatives raise on uint8, and indexing and `torch.where` warn. `.bool()` costs nothing on
    a mask that is bool already, so an old mask of unknown dtype gets it too.
    """

    name = "byte-mask"
    methods = (*MASKING, "index_put", "index_put_")
    calls = ("torch.where", *(f"torch.{name}" for name in MASKING))
    kinds = (n.Subscript,)
    run_order = 7
    before = "future = torch.ones(4, 4).triu(1).byte()\nscores = scores.masked_fill(future, -1e9)"
    after = "future = torch.ones(4, 4).triu(1).byte()\nscores = scores.masked_fill(future.bool(), -1e9)"
    example_era = ((1, 0), (3, 6))

    def transform(self, node: n.Call | n.Subscript, context: Context) -> Iterator[Proposal]:
        for mask in _byte_masks(node, context):
            if isinstance(mask, n.Call) and mask.method == "byte" and is_binary(mask, context):
                edit = context.edit.rename(mask.func, "bool")
            else:
                edit = context.edit.wrap(mask, "$it.bool()")
            yield fixed("Use a bool mask.", edit, at=mask)


def _byte_masks(node: n.Call | n.Subscript, context: Context) -> Iterator[Node]:
    if isinstance(node, n.Subscript):
        indexed = context.value(node.value)
        for index in node.index.children if isinstance(node.index, n.Tuple) else [node.index]:
            value = context.value(index)
            dtypes = {tensor.dtype for tensor in value.tensors}
            if not (indexed.tensors or indexed.unknown) or not value.is_tensor or dtypes - {BOOL} != {BYTE}:
                continue
            # A list or an array takes uint8 values as positions, and so did a tensor if they were Python numbers.
            as_mask = indexed.is_tensor and not any(tensor.may_be_number for tensor in value.tensors)
            if as_mask or is_binary(index, context):
                yield index
    elif node.method in ("index_put", "index_put_"):
        indices = node.arg(0, "indices")
        parts = indices.children if isinstance(indices, n.Tuple | n.List) else ()
        yield from (it for it in parts if context.value(it).is_tensor and context.value(it).dtype == BYTE)
    elif mask := mask_argument(node, context):
        value = context.value(mask)
        dtypes = {tensor.dtype for tensor in value.tensors} | ({None} if value.unknown else set())
        negated = isinstance(mask, n.UnaryOp) or (isinstance(mask, n.BinOp) and mask.left.text == "1")
        made_here = isinstance(mask, n.Compare) or (negated and context.predates("bool-masks").maybe)
        if BYTE in dtypes or (None in dtypes and not made_here and context.predates("byte-masks-outlived").maybe):
            yield mask
