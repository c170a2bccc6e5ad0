from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.methods import KEEP_DTYPE
from fixers.queries.origins import default_float
from fixers.queries.uses import method_on
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_CASTS = ("long", "int", "float", "double", "byte", "type", "type_as")


class ArangeDtype(Rule):
    """Keep `torch.arange` a float tensor.

    It was float whatever its bounds. With integer bounds it is now int64, so fractions stored in it are silently
    cut, and `mean` and layers refuse it. A call that is cast at once stays.
    """

    name = "arange-dtype"
    calls = ("torch.arange",)
    before = "positions = torch.arange(0, 5)"
    after = "positions = torch.arange(0, 5, dtype=torch.float)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.starred or call.argument(None, "dtype") or call.argument(None, "out"):
            return None
        following = method_on(call)
        while following and following.method in KEEP_DTYPE:
            following = method_on(following)
        cast = following and following.method in _CASTS and (following.method != "type" or following.arguments)
        if cast or any(context.value(arg).is_scalar("float") for arg in call.args):
            return None
        if not context.before("arange-integers"):
            return None
        return fixed("arange gave floats.", context.edit.add_argument(call, f"dtype={default_float(context)}"))
