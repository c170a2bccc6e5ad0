from collections.abc import Iterator

from fixers.analysis.values import PERMUTED
from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.control_flow import is_backward, next_after
from fixers.queries.graphs.views import views_behind
from fixers.queries.graphs.writes import is_relu, whole, without_grad
from fixers.queries.origins import operation_of, steps_back
from fixers.queries.uses import call_taking, is_written
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_CONVOLUTIONS = [f"{kind}{rank}d" for kind in ("Conv", "ConvTranspose", "conv", "conv_transpose") for rank in "123"]
_SAVED_A_COPY = dict.fromkeys(_CONVOLUTIONS, "convolution-saves-input")
_SAVED_A_COPY |= dict.fromkeys(("LayerNorm", "layer_norm"), "layer-norm-saves-input")
_KEEP_STRIDES = ("view", "view_as", "reshape", "flatten", "squeeze", "unsqueeze")


class SavedDataWrite(Rule):
    """Keep a write through `.data` out of what the backward pass reads.

    Autograd does not see such a write, so it silently changes the gradients if the tensor was saved. A convolution used
    to save a contiguous copy of a transposed or sliced input, and a ReLU its input instead of its result.
    """

    name = "saved-data-write"
    labels = ((n.Attribute, "data"),)
    before = """
        frames = nn.Linear(4, 4)(x).transpose(1, 2)
        smooth = nn.Conv1d(4, 4, 3)(frames)
        frames.data[:, :, -1] = 0
    """
    after = before.replace("3)(frames)", "3)(frames.contiguous())")
    example_era = ((1, 0), (3, 6))

    def transform(self, data: n.Attribute, context: Context) -> Iterator[Proposal]:
        if is_stored(data) or not is_written(data, context):
            return
        tensor = data.value if context.value(data.value).tensors else None
        if tensor is not None and context.value(whole(tensor)).tensors:
            tensor = whole(tensor)
        where = f"Line {data.line} of {data.file.path} writes through `.data`"
        for made in steps_back(tensor, context) if tensor else ():
            if is_relu(made, context) and _precedes(made, data, context) and context.before("relu-saves-result"):
                yield fixed(
                    f"{where} to the result that ReLU now saves.", context.edit.wrap(made, "$it.clone()"), at=made
                )
            for use in context.facts.uses(made):
                call = call_taking(use)
                if call is None or call.arg(0, "input") is not use or context.facts.callees(call):
                    continue
                change = _SAVED_A_COPY.get(operation_of(call, context))
                if change and _is_strided(made, context) and _precedes(call, data, context) and context.before(change):
                    edit = context.edit.wrap(use, "$it.contiguous()")
                    yield fixed(f"{where} to this input, of which a copy used to be saved.", edit, at=use)
                elif is_relu(call, context) and _precedes(call, data, context) and context.before("relu-saves-result"):
                    yield todo(
                        f"{where} to this input. That changed ReLU's gradient, and no longer does. "
                        "`F.threshold(x, 0, 0)` still reads its input.",
                        at=call,
                    )


def _precedes(operation: Node, write: Node, context: Context) -> bool:
    """Whether the write can come between the operation and the backward pass."""
    if without_grad(operation, context) or context.value(operation).volatile:
        return False
    return bool(next_after(operation, lambda it: it is write, lambda it: is_backward(it) or it is operation, context))


def _is_strided(made: Node, context: Context) -> bool:
    """Whether it may not have been contiguous, on its own release."""
    if any(tensor.layout == PERMUTED for tensor in context.value(made).tensors):
        return True
    cuts = (it.call for it in views_behind(made, context) if operation_of(it.call, context) not in _KEEP_STRIDES)
    return any(not isinstance(it, n.Subscript) or isinstance(it.index, n.Tuple) for it in cuts)
