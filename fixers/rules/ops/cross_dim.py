from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call


class CrossDim(Rule):
    """State the dimension that `cross` used to choose by itself.

    It takes the first dimension of size 3, and now warns. `dim=-1` differs for a batch of three.
    """

    name = "cross-dim"
    calls = ("torch.cross",)
    methods = ("cross",)
    before = "normal = torch.cross(a, b)"
    after = "normal = torch.cross(a, b, dim=a.shape.index(3))"

    def transform(self, call: Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        other = operation and operation.arg(0, "other")
        if not operation or not other or call.starred or operation.argument(1, "dim"):
            return None
        operands = [operation.subject, other]
        if not operation.skip and not any(context.value(each).tensors for each in operands):
            return None
        message = "State the first dimension of size 3."
        for shape in (context.value(each).shape or () for each in operands):
            if len(shape) == 1 or (3 in shape and None not in shape[: shape.index(3)]):
                return fixed(message, context.edit.add_argument(call, f"dim={shape.index(3) if 3 in shape else 0}"))
        repeatable = [each for each in operands if can_repeat(each, context, Cost.COMPUTATION)]
        if not repeatable:
            return note("cross without dim is deprecated. Pass the first dimension of size 3.")
        shortest = min(repeatable, key=lambda each: len(each.text))
        return fixed(message, context.edit.add_argument(call, "dim=$x.shape.index(3)", x=shortest))
