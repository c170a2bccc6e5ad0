from fixers.bases.speed import SpeedRule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.training.optimizers import is_plain_sgd
from fixers.queries.training.steps import project_mentions
from fixers.queries.uses import mentioning
from fixers.rule import Outcome
from fixers.syntax import nodes as n


class ZeroedGradients(SpeedRule):
    """Let `zero_grad` drop the gradients instead of filling them with zeros.

    That is the default now, and saves a write and an addition for each parameter. A parameter that gets no
    gradient is then skipped, where momentum and weight decay used to move it, so only plain SGD is changed unchecked.
    """

    name = "zeroed-gradients"
    methods = ("zero_grad",)
    before = "optimizer = optim.SGD(weights, lr=0.1)\noptimizer.zero_grad(set_to_none=False)"
    after = "optimizer = optim.SGD(weights, lr=0.1)\noptimizer.zero_grad()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        flag = call.argument(0, "set_to_none")
        if (
            not flag
            or flag.value.label != "False"
            or not call.receiver
            or context.facts.defines(call.receiver, "zero_grad")
        ):
            return None
        if not context.facts.is_a(call.receiver, "torch.optim.", "torch.nn."):
            return None
        edits = context.edit.remove_items(call, [flag])
        asked = (it for word in ("grad", "_grad", "add_param_group") for it in mentioning(word, context))
        seen = any(isinstance(it, n.Attribute) for it in asked) or project_mentions(context, "momentum", "weight_decay")
        if is_plain_sgd(context.value(call.receiver), context) and not seen:
            return fixed("Drop the gradients instead of zeroing them.", edits)
        return todo("Dropping the gradients is faster, and the same if every parameter gets one on every step.", edits)
