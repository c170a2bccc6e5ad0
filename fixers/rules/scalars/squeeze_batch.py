from fixers.analysis.library.tensor_shapes import is_column
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class SqueezeBatch(Rule):
    """Keep the batch dimension that `squeeze()` used to leave.

    It never went below rank 1. Today a last batch of one becomes 0-dim, and `size(0)` and `torch.cat` fail on it.
    """

    name = "squeeze-batch"
    methods = ("squeeze",)
    calls = ("torch.squeeze",)
    only_before = "zero-dim-results"
    before = "scores = nn.Linear(4, 1)(batch.view(-1, 4)).squeeze()"
    after = "scores = nn.Linear(4, 1)(batch.view(-1, 4)).squeeze(1)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        if operation is None or operation.argument(0, "dim") or call.starred:
            return None
        given = context.value(operation.subject)
        if not given.is_tensor or not any(is_column(tensor.shape) for tensor in given.tensors):
            return None
        if given.rank == 2 and given.shape == (None, 1):
            return fixed(
                "Name the dimension, so that a batch of one stays a vector.", context.edit.add_argument(call, "1")
            )
        if all(is_column(tensor.shape) for tensor in given.tensors):
            return fixed(
                "Keep a batch of one a vector.", context.edit.replace(call, "$x.view(-1)", x=operation.subject)
            )
        return fixed("Keep a batch of one a vector.", context.edit.wrap(call, "torch.atleast_1d($it)"))
