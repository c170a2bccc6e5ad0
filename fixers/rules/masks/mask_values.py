from collections.abc import Iterator

from fixers.analysis.values import BOOL
from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries.uses import conversion, indexed_by, is_condition, method_name, passed_to
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_REFUSE_BOOL = ("argmax", "argmin", "topk", "kthvalue", "neg", "abs", "median", "mm", "matmul", "dot", "clamp")
_WRAP_ROUND = ("neg", "mm", "matmul", "dot", "clamp")
_SAME_ON_BOOL = ("sum", "mean", "any", "all", "astype", "nonzero", "count_nonzero", "where")


class MaskValues(Rule):
    """Convert a comparison's result to uint8 where its values leave as numbers.

    `argmax` and `topk` refuse bool. `tolist()`, `item()` and `numpy()` now give True and False for 1 and 0, which
    print differently, cannot be subtracted, and select from an array where they used to index it.
    """

    name = "mask-values"
    methods = (*_REFUSE_BOOL, "tolist", "numpy", "item")
    calls = tuple(f"torch.{name}" for name in _REFUSE_BOOL)
    before = "first = (torch.rand(9) > 0.5).topk(2)[1]"
    after = "first = (torch.rand(9) > 0.5).byte().topk(2)[1]"
    example_era = ((1, 0), (3, 6))

    def transform(self, call: n.Call, context: Context) -> Iterator[Proposal]:
        operation = context.tensor_call(call)
        if operation is None or not (value := context.value(operation.subject)).is_tensor or value.dtype != BOOL:
            return
        uses = list(context.facts.uses(call))
        if operation.op not in _REFUSE_BOOL and (
            all(_same_either_way(use, context) for use in uses) or not context.before("bool-masks")
        ):
            return
        if operation.op in _WRAP_ROUND and not context.predates("bool-masks").maybe:
            if operation.op != "clamp":
                yield todo(f"{operation.op} refuses bool. Convert the mask to a type that can hold the result.")
            return
        if operation.op == "clamp" and not context.before("bool-masks"):
            return
        edits = [context.edit.wrap(operation.subject, "$it.byte()")]
        edits += [context.edit.wrap(arg, "$it.byte()") for arg in operation.args if context.value(arg).dtype == BOOL]
        yield fixed("The mask's values were 0 and 1.", edits)
        if operation.op == "numpy" and any(indexed_by(use) for use in uses):
            yield note("As an index, a uint8 array picks rows 0 and 1. That is kept, but a mask was probably meant.")


def _same_either_way(use: Node, context: Context) -> bool:
    if method_name(use) in _SAME_ON_BOOL or passed_to(use, context).rpartition(".")[2] in (
        *_SAME_ON_BOOL,
        "int",
        "float",
    ):
        return True
    summed = isinstance(use.parent, n.AugAssign) and context.value(use).is_number
    return summed or is_condition(use) or (conversion(use) or "s") != "s"
