from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.origins import default_float, operation_of
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_NEED_FLOATS = ("BCELoss", "BCEWithLogitsLoss", "binary_cross_entropy", "binary_cross_entropy_with_logits", "mean")


class FullDtype(Rule):
    """Keep `torch.full` a float tensor when it is filled with an integer or a bool.

    It now takes its dtype from the fill value, so a label made from `1` is refused by `BCELoss`, and a later
    `fill_(0.9)` stores 0.
    """

    name = "full-dtype"
    calls = ("torch.full",)
    example_era = ((1, 4), (3, 7))
    before = "label = torch.full((size,), 1)"
    after = "label = torch.full((size,), 1, dtype=torch.float)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        fill = call.arg(1, "fill_value")
        if not fill or call.starred or call.argument(None, "dtype") or call.argument(None, "out"):
            return None
        value = context.value(fill)
        if value.is_scalar("float") or (value.unknown and not context.predates("full-infers-dtype").surely):
            return None
        if not context.before("full-infers-dtype"):
            return None
        certain = any(_needs_floats(use, context) for use in context.facts.uses(call))
        edit = context.edit.add_argument(call, f"dtype={default_float(context)}")
        return fixed("It gave floats whatever the fill value.", edit, certain=certain)


def _needs_floats(use: Node, context: Context) -> bool:
    call = use.parent.parent if use.parent else None
    if not isinstance(call, n.Call):
        return False
    return operation_of(call, context) in _NEED_FLOATS or (call.receiver is use and call.method == "requires_grad_")
