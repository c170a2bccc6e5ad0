from fixers.analysis.values import INHERITED, Object, Ref
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.origins import history, may_be_tensor, operands, operation_of, steps_back
from fixers.queries.uses import is_written_anywhere
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_PERMUTES = {"t", "T", "transpose", "permute", "swapaxes", "rollaxis", "moveaxis"}
_DENSE = {"contiguous", "view", "view_as", "reshape", "flatten", "size", "shape", "len", "mm", "bmm", "matmul", "@"}
_DENSE |= {"Linear", "linear", "Embedding", "ascontiguousarray", "copy", "index_select", "gather", "repeat", "stack"}
_DENSE |= {"LSTM", "GRU", "RNN", "Conv1d", "conv1d", "sum", "mean", "max", "min", "topk", "softmax", "log_softmax"}


class StridedView(Rule):
    """Use `reshape` on results that are no longer contiguous.

    Elementwise operations, copies and convolutions used to return contiguous tensors. They now keep the strides of
    a transposed input, on which `view` raises. A view that is written to needs its base made contiguous instead.
    """

    name = "strided-view"
    methods = ("view", "view_as")
    before = "hits = pred.t().eq(target)[:k].view(-1)"
    after = "hits = pred.t().eq(target)[:k].reshape(-1)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        base = call.receiver
        if not base or not context.tensor_call(call) or not may_be_tensor(base, context):
            return None
        if (
            not call.arguments
            or context.value(call.arguments[0].value).only(Ref, Object)
            or call.argument(None, "dtype")
        ):
            return None
        known = any(tensor.layout == INHERITED for tensor in context.value(base).tensors)
        if not (known or _may_inherit(base, context)) or not context.before("layouts-settled"):
            return None
        message = "The tensor may now keep the strides of a transposed input."
        fresh = isinstance(base, n.Call | n.BinOp) and _computes(base, context) and not context.facts.callees(base)
        if fresh or not _is_written(call, context):
            return fixed(
                message, context.edit.rename(call.func, call.func.label.replace("view", "reshape")), certain=True
            )
        steps = steps_back(base, context)
        if steps and all(isinstance(step, n.Call | n.BinOp) and _computes(step, context) for step in steps):
            return fixed(message, [context.edit.wrap(step, "$it.contiguous()") for step in steps], certain=True)
        return todo(f"{message} This view is written to, so make the tensor contiguous where it is made.")


def _computes(step: Node, context: Context) -> bool:
    """Whether it makes a new tensor, and no view."""
    name = operation_of(step, context)
    views = name in ("narrow", "select", "squeeze", "unsqueeze", "detach", "expand", "data", "from_numpy", "Variable")
    return not (views or name in _PERMUTES or name.endswith("_") or isinstance(step, n.Subscript | n.List | n.Tuple))


def _may_inherit(base: Node, context: Context) -> bool:
    """The inferred layout does not survive NumPy, `cat` or unknown layers, so look for a transposition behind them."""

    def keeps_strides(step: Node) -> bool:
        return operation_of(step, context) not in _DENSE and not context.value(step).is_number

    def is_view(step: Node) -> bool:
        return not _computes(step, context)

    computed = (step for step in history(base, context, is_view) if not is_view(step) and keeps_strides(step))
    return any(
        operation_of(earlier, context) in _PERMUTES
        for step in computed
        for operand in operands(step)
        for earlier in history(operand, context, keeps_strides)
    )


def _is_written(view: Node, context: Context) -> bool:
    augmented = (isinstance(it.parent, n.AugAssign) and it is it.parent.target for it in context.facts.uses(view))
    return any(augmented) or is_written_anywhere(view, context)
