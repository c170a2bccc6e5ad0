import re

from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class GradientNormNumber(Rule):
    """Keep the result of gradient clipping a Python number where that shows.

    The total norm is now a tensor, which prints differently, cannot go into JSON and is shared by `+=`.
    """

    name = "gradient-norm-number"
    calls = ("torch.nn.utils.clip_grad_norm", "torch.nn.utils.clip_grad_norm_")
    before = "print(nn.utils.clip_grad_norm_(model.parameters(), 5))"
    after = "print(nn.utils.clip_grad_norm_(model.parameters(), 5).item())"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        uses = list(context.facts.uses(call))
        if any(_needs_tensor(use, context) for use in uses) or all(_indifferent(use, context) for use in uses):
            return None
        if not context.before("gradient-norm-tensor"):
            return None
        return fixed("The norm was a Python float.", context.edit.wrap(call, "$it.item()"))


def _callee(use: Node, context: Context) -> str:
    call = use.parent.parent if isinstance(use.parent, n.Argument) else None
    return context.name(call.func) or call.func.label if isinstance(call, n.Call) else ""


def _needs_tensor(use: Node, context: Context) -> bool:
    return isinstance(use.parent, n.Attribute) or _callee(use, context).startswith("torch.")


def _indifferent(use: Node, context: Context) -> bool:
    match use.parent.parent if isinstance(use.parent, n.Tuple) else use.parent:
        case n.ExprStatement() | n.String() | n.Compare(parent=n.Branch() | n.While() | n.IfExp()):
            return True
        case n.BinOp(label="%", left=n.String() as text):
            return not re.search(r"%[-\d.]*[sr]", text.text)
    return _callee(use, context).startswith(("builtins.float", "math.", "format"))
