from fixers.bases.defaults import Default, DefaultRule
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.callees import Callee
from fixers.queries.origins import default_float, operation_of
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_NEED_FLOATS = ("BCELoss", "BCEWithLogitsLoss", "binary_cross_entropy", "binary_cross_entropy_with_logits", "mean")


def _unless_float(called: Callee, context: Context) -> str | None:
    fill = called.arg(1, "fill_value")
    if not fill or called.argument(None, "out") or context.value(fill).is_scalar("float"):
        return None
    doubtful = context.value(fill).unknown and not context.predates("full-infers-dtype").surely
    return None if doubtful else default_float(context)


class FullDtype(DefaultRule):
    """Keep `torch.full` a float tensor when it is filled with an integer or a bool.

    It now takes its dtype from the fill value, so a label made from `1` is refused by `BCELoss`, and a later
    `fill_(0.9)` stores 0.
    """

    name = "full-dtype"
    example_era = ((1, 4), (3, 7))
    before = "label = torch.full((size,), 1)"
    after = "label = torch.full((size,), 1, dtype=torch.float)"
    defaults = {"torch.full": Default(None, "dtype", _unless_float, "full-infers-dtype")}

    def state(self, called: Callee, row: Default, stated: str, context: Context) -> Outcome:
        certain = any(_needs_floats(use, context) for use in context.facts.uses(called.call))
        edit = context.edit.add_argument(called.call, stated)
        return fixed("It gave floats whatever the fill value.", edit, certain=certain)


def _needs_floats(use: Node, context: Context) -> bool:
    call = use.parent.parent if use.parent else None
    if not isinstance(call, n.Call):
        return False
    return operation_of(call, context) in _NEED_FLOATS or (call.receiver is use and call.method == "requires_grad_")
