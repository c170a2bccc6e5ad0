from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.graphs.writes import is_leaf, without_grad
from fixers.queries.purity import can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_FILLS = {"zeros": 0, "zeros_like": 0, "zero_": 0, "ones": 1, "ones_like": 1}


class ClampBound(Rule):
    """Keep the gradient of a parameter that starts exactly on a bound of `clamp`.

    The gradient at a bound was 1 and is now 0, so such a parameter would never move.
    """

    name = "clamp-bound"
    example_era = ((1, 0), (3, 6))
    methods = ("clamp",)
    before = """
        gate = nn.Parameter(torch.zeros(3))
        y = gate.clamp(min=0)
    """
    after = """
        gate = nn.Parameter(torch.zeros(3))
        y = torch.where(gate == 0, gate, gate.clamp(min=0))
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        clamp = context.tensor_call(call)
        if (
            not clamp
            or not context.target_has("clamp-bound-gradient")
            or not can_repeat(clamp.subject, context)
            or without_grad(call, context)
        ):
            return None
        bounds = [context.value(it).const for it in (clamp.arg(0, "min"), clamp.arg(1, "max")) if it]
        if not is_leaf(clamp.subject, context) or context.predates("clamp-one-bound-passes").maybe and len(bounds) < 2:
            return None
        starts = {start for origin in context.facts.origins(clamp.subject) for start in _starts(origin, context)}
        met = [bound for bound in bounds if bound is not None and bound in starts]
        if not met or not context.predates("clamp-bound-gradient").maybe:
            return None
        test = " | ".join(f"($x == {bound})" for bound in met) if met[1:] else f"$x == {met[0]}"
        edit = context.edit.wrap(call, f"torch.where({test}, $x, $it)", x=clamp.subject)
        return fixed("It starts on a bound, where clamp no longer passes a gradient.", edit)


def _starts(origin: Node, context: Context) -> list[object]:
    """The values that the expression fills a new tensor with."""
    found: list[object] = []
    for call in origin.find(n.Call):
        if call.func.label in _FILLS and not isinstance(call.parent, n.BinOp):
            found.append(_FILLS[call.func.label])
        elif call.func.label in ("full", "fill_") and call.args:
            found.append(context.value(call.args[-1]).const)
        elif call.func.label.lower().endswith("tensor") and call.args:
            found += [context.value(it).const for it in call.args[0].walk() if type(it.parent) is n.List]
    return found
