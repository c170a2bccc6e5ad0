from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class PoolPadding(Rule):
    """Keep padding out of a functional average pool.

    `F.avg_pool2d` and `F.avg_pool3d` left the padding out of the count, whatever their documentation said. The layers
    and `F.avg_pool1d` always counted it.
    """

    name = "pool-padding"
    calls = ("torch.nn.functional.avg_pool2d", "torch.nn.functional.avg_pool3d")
    before = "y = F.avg_pool2d(x, 3, 1, 1)"
    after = "y = F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        padding = call.arg(3, "padding")
        if not padding or call.argument(5, "count_include_pad"):
            return None
        value = context.value(padding)
        if all(it.const == 0 for it in context.facts.items(value) or [value]) or not context.before(
            "pool-counts-padding"
        ):
            return None
        if call.argument(None, "**"):
            return todo("The padding was not counted. Add count_include_pad=False unless these arguments set it.")
        return fixed("The padding was not counted.", context.edit.add_argument(call, "count_include_pad=False"))
