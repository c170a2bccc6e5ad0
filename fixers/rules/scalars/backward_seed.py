from fixers.analysis.values import Value
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.purity import is_dotted_name
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class BackwardSeed(Rule):
    """Give the gradient that starts a backward pass the shape of the loss.

    WGAN code passes `one` and `mone`, of shape (1,), for a loss that is now 0-dim. The shapes must match.
    """

    name = "backward-seed"
    methods = ("backward",)
    calls = ("torch.autograd.grad", "torch.autograd.backward")
    before = "one = torch.ones(1)\ncritic(x).view(-1).mean().backward(one)"
    after = "one = torch.ones(1)\ncritic(x).view(-1).mean().backward(one.squeeze())"
    example_era = ((1, 0), (3, 6))

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if context.name(call.func) == "torch.autograd.grad":
            output, seed = call.arg(0, "outputs"), call.arg(2, "grad_outputs")
        elif context.name(call.func):
            output, seed = call.arg(0, "tensors"), call.arg(1, "grad_tensors")
        else:
            output, seed = call.receiver, call.arg(0, "gradient")
        if output is None or seed is None or not context.value(seed).is_tensor:
            return None
        loss, given = _ranks(context.value(output)), _ranks(context.value(seed))
        if loss == {0} and given == {1}:
            return fixed("The loss is 0-dim.", context.edit.wrap(seed, "$it.squeeze()"), at=seed)
        single = context.value(seed).shape in ((1,), ())
        if (
            (single or 0 in loss and given == {1})
            and loss != given
            and is_dotted_name(output)
            and context.predates("gradient-shape-checked").maybe
        ):
            return fixed(
                "Match the loss's shape.", context.edit.wrap(seed, "$it.view_as($loss)", loss=output.text), at=seed
            )
        return None


def _ranks(value: Value) -> set[int | None]:
    """On today's torch."""
    ranks = {0 if tensor.zero_dim else tensor.rank for tensor in value.tensors}
    return ranks | {None} if value.unknown or not ranks else ranks
