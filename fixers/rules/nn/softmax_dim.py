from fixers.analysis.values import Value, agreed
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.purity import can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax.base import Node
from fixers.syntax.nodes import BinOp, Call, Subscript

_FUNCTIONS = tuple(f"torch.nn.functional.{name}" for name in ("softmax", "log_softmax", "softmin"))
_LAYERS = tuple(f"torch.nn.{name}" for name in ("Softmax", "LogSoftmax", "Softmin"))


class SoftmaxDim(Rule):
    """State the dimension that softmax used to choose by itself.

    Without `dim` it takes dimension 0 of a tensor of rank 0, 1 or 3, and dimension 1 of any other, and now warns.
    Neither `dim=1` nor `dim=-1` is right for every rank, so where the rank is not known the code can ask the tensor.
    """

    name = "softmax-dim"
    calls = _FUNCTIONS + _LAYERS
    before = "p = F.softmax(scores.view(-1, 10))"
    after = "p = F.softmax(scores.view(-1, 10), dim=1)"

    def transform(self, call: Call, context: Context) -> Outcome:
        layer = context.name(call.func) in _LAYERS
        if call.starred or call.argument(0 if layer else 1, "dim"):
            return None
        if layer:
            given = context.facts.inputs(call)
        else:
            given = max(context.value(call.arg(0, "input") or call), context.value(call), key=_how_well_known)
        dim = _implicit_dim(given)
        scores = None if layer else call.arg(0, "input")
        if dim is None and scores and can_repeat(scores, context) and _computed_here(scores, context):
            edit = context.edit.add_argument(call, "dim=0 if $x.dim() in (1, 3) else 1", x=scores.text)
            return [fixed("Choose dim by the rank, as it did.", edit), note("If the rank is fixed, write the number.")]
        if dim is None:
            return todo(
                "The input's rank is not known. Add dim=0 if it is 1 or 3, otherwise dim=1.",
                context.edit.add_argument(call, "dim=1"),
            )
        return fixed(f"Add dim={dim}, which it chose for this rank.", context.edit.add_argument(call, "dim=$d", d=dim))


def _computed_here(scores: Node, context: Context) -> bool:
    """Of a tensor from outside the project, its author knows the rank, and a number reads better."""
    if isinstance(scores, Subscript) and context.value(scores.value).is_tensor:
        return _computed_here(scores.value, context)
    return context.value(scores).is_tensor and any(isinstance(it, Call | BinOp) for it in context.facts.origins(scores))


def _how_well_known(value: Value) -> bool:
    return _implicit_dim(value) is not None


def _implicit_dim(value: Value) -> int | None:
    ranks = [tensor.rank for tensor in value.tensors]
    if not value.is_tensor or None in ranks:
        return None
    dim = agreed(0 if rank in (0, 1, 3) else 1 for rank in ranks)
    return -1 if dim is None and set(ranks) <= {0, 1, 2} else dim
