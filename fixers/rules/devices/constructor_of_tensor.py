from fixers.analysis.library.tensors import requires_grad
from fixers.analysis.values import FLOAT, LONG
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.places import VARIABLE, may_be_on_gpu
from fixers.queries.uses import call_taking, method_name, passed_to
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_CASTS = {"torch.FloatTensor": "float", "torch.DoubleTensor": "double", "torch.LongTensor": "long"}


class ConstructorOfTensor(Rule):
    """Cast a tensor that may be on a GPU with `.float()`, not with `torch.FloatTensor(x)`.

    The constructor takes only a CPU tensor that has its dtype already. The cast leaves the tensor where it is.
    """

    name = "constructor-of-tensor"
    calls = tuple(_CASTS)
    example_era = ((1, 4), (3, 6))
    before = "x = torch.ones(3).to(device)\ny = torch.FloatTensor(x)"
    after = "x = torch.ones(3).to(device)\ny = x.float()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        cast = _CASTS.get(context.name(call.func) or "")
        if not cast or len(call.arguments) != 1 or not call.args:
            return None
        value = context.value(call.args[0])
        may_be_a_size = value.dtype != FLOAT and not value.rank and (value.dtype, cast) != (LONG, "long")
        if not value.is_tensor or may_be_a_size or not may_be_on_gpu(call.args[0], context):
            return None
        # The constructor made a new object, so asking it for gradients left the argument alone.
        wrapper = call_taking(call) if passed_to(call, context) == VARIABLE else None
        flagged = (wrapper and wrapper.argument(1, "requires_grad")) or method_name(call) == "requires_grad_"
        detach = ".detach()" if flagged and requires_grad(value) is False else ""
        return fixed("Cast the tensor where it is.", context.edit.replace(call, f"$x.{cast}(){detach}", x=call.args[0]))
