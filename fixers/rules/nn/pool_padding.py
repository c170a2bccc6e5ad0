from fixers.bases.defaults import Default, DefaultRule
from fixers.context import Context
from fixers.queries.callees import Callee


def _where_padded(called: Callee, context: Context) -> str | None:
    if not (padding := called.arg(3, "padding")):
        return None
    value = context.value(padding)
    return None if all(it.const == 0 for it in context.facts.items(value) or [value]) else "False"


class PoolPadding(DefaultRule):
    """Keep padding out of a functional average pool.

    `F.avg_pool2d` and `F.avg_pool3d` left the padding out of the count, whatever their documentation said. The layers
    and `F.avg_pool1d` always counted it.
    """

    name = "pool-padding"
    before = "y = F.avg_pool2d(x, 3, 1, 1)"
    after = "y = F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)"
    defaults = {
        f"torch.nn.functional.avg_pool{rank}d": Default(5, "count_include_pad", _where_padded, "pool-counts-padding")
        for rank in (2, 3)
    }
