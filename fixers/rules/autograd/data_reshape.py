from fixers.analysis.library.tensors import requires_grad
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.purity import is_dotted_name
from fixers.queries.uses import is_in_place, method_on
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class DataReshape(Rule):
    """Reshape the tensor itself, not its `.data`.

    `x.data` used to be the very tensor inside `x`. Now it is a new view each time, so `x.data.resize_(n)` leaves
    the shape of `x` as it was, silently. Input buffers that GAN code reuses keep stale rows.
    """

    name = "data-reshape"
    methods = ("resize_", "resize_as_", "set_", "squeeze_", "unsqueeze_", "t_", "transpose_")
    before = "label = torch.ones(8)\nlabel.data.resize_(n).fill_(1)"
    after = "label = torch.ones(8)\nlabel.resize_(n).fill_(1)"
    example_era = ((1, 0), (3, 6))

    def transform(self, call: n.Call, context: Context) -> Outcome:
        data = call.receiver
        if not isinstance(data, n.Attribute) or data.label != "data" or context.facts.defines(data.value, "data"):
            return None
        chain = call
        while (following := method_on(chain)) and is_in_place(following.method):
            chain = following
        alone = isinstance(chain.parent, n.ExprStatement)  # pointless on any later release
        if not context.before("data-separate"):
            return None
        if requires_grad(context.value(data.value)) is False:
            return fixed("Reshape the tensor itself.", context.edit.replace(data, "$x", x=data.value), certain=alone)
        if not alone or not is_dotted_name(data):
            return todo(f"`{data.value.text}` no longer takes the new shape. Assign the result to `{data.text}`.")
        return fixed(
            "Assign the result back.",
            context.edit.splice(chain, chain.start, chain.start, f"{data.text} = "),
            certain=True,
        )
