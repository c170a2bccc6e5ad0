from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.uses import call_of
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_SAMPLER = "functools.partial(torch.ops.aten.grid_sampler_2d_backward, output_mask=(True, True))"
_MESSAGE = "_jit_get_operation now gives a pair, and internal operators have changed."


class OperatorLookup(Rule):
    """Take an internal operator from `torch.ops`.

    Hand-written second derivatives look up backward operators by name. The lookup now gives a pair, and the backward
    of `grid_sample` must be told which gradients to compute.
    """

    name = "operator-lookup"
    calls = ("torch._C._jit_get_operation",)
    example_era = ((1, 8), (3, 7))
    before = "backward = torch._C._jit_get_operation('aten::cudnn_convolution_backward_weight')\nbackward(*saved)"
    after = before

    def transform(self, call: n.Call, context: Context) -> Outcome:
        calls = [it for use in context.facts.uses(call) if (it := call_of(use))]
        if not calls or not call.args:
            return None
        sampler = context.value(call.args[0]).const == "aten::grid_sampler_2d_backward"
        if sampler and all(len(it.args) == len(it.arguments) == 6 for it in calls):
            return fixed(_MESSAGE, context.edit.replace(call, _SAMPLER))
        return todo(f"{_MESSAGE} Look in torch.ops.aten. Convolutions share convolution_backward.")
