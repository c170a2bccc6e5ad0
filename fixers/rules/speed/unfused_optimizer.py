from fixers.bases.speed import SpeedRule
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.training.steps import project_mentions
from fixers.rule import Outcome
from fixers.syntax import nodes as n

_CHOICES = ("fused", "foreach", "capturable", "differentiable")
_UNSUPPORTED = ("sparse", "complex", "cfloat", "channels_last", "torch_xla", "share_memory")


class UnfusedOptimizer(SpeedRule):
    """Use the fused form of Adam and AdamW.

    One kernel then updates each parameter, where there were about ten. It runs on the CPU too, and
    takes only dense, real parameters. The results differ by rounding.
    """

    name = "unfused-optimizer"
    calls = ("torch.optim.Adam", "torch.optim.AdamW")
    before = "optimizer = optim.Adam(weights, lr=0.01)"
    after = "optimizer = optim.Adam(weights, lr=0.01, fused=True)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if (
            not context.target_has("fused-cpu-added")
            or call.starred
            or any(call.argument(None, word) for word in _CHOICES)
        ):
            return None
        if project_mentions(context, *_UNSUPPORTED):
            return None
        return fixed("Update the parameters with one fused kernel.", context.edit.add_argument(call, "fused=True"))
