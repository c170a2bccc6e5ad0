from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.origins import history, operation_of
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_CONTINUOUS = {"sigmoid", "Sigmoid", "softmax", "Softmax", "tanh", "Tanh", "exp", "log", "sqrt", "Linear", "Sequential"}
_CONTINUOUS |= {"rand", "randn", "uniform_", "normal_", "Conv2d"}


class RoundHalves(Rule):
    """Keep rounding halves away from zero.

    They now go to the even neighbour, so 0.5 gives 0. Values from a layer or a random draw are left alone, since
    they hardly ever are halves.
    """

    name = "round-halves"
    calls = ("torch.round",)
    methods = ("round", "round_")
    before = "centre = torch.round(size / 2.0)"
    after = "centre = (size / 2.0).sign() * ((size / 2.0).abs() + 0.5).floor()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        if not operation or len(call.arguments) != operation.skip:
            return None
        subject = operation.subject
        if not operation.skip and not context.value(subject).is_tensor:
            return None
        steps = history(subject, context, lambda step: operation_of(step, context) not in ("clamp", "size"))
        if any(operation_of(step, context) in _CONTINUOUS for step in steps) or not context.before("round-half-even"):
            return None
        message = "Halves used to be rounded away from zero."
        if not can_repeat(subject, context, Cost.COMPUTATION):
            return todo(f"{message} If they occur here, write x.sign() * (x.abs() + 0.5).floor().")
        template = "$x.sign() * ($x.abs() + 0.5).floor()"
        template = f"$x.copy_({template})" if operation.op == "round_" else template
        return fixed(message, context.edit.replace(call, template, x=subject))
