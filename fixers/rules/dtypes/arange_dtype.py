from fixers.bases.defaults import Default, DefaultRule
from fixers.context import Context
from fixers.queries.callees import Callee
from fixers.queries.methods import KEEP_DTYPE
from fixers.queries.origins import default_float
from fixers.queries.uses import method_on

_CASTS = ("long", "int", "float", "double", "byte", "type", "type_as")


def _unless_cast(called: Callee, context: Context) -> str | None:
    following = method_on(called.call)
    while following and following.method in KEEP_DTYPE:
        following = method_on(following)
    cast = following and following.method in _CASTS and (following.method != "type" or following.arguments)
    floats = any(context.value(arg).is_scalar("float") for arg in called.call.args)
    return None if cast or floats or called.argument(None, "out") else default_float(context)


class ArangeDtype(DefaultRule):
    """Keep `torch.arange` a float tensor.

    It was float whatever its bounds. With integer bounds it is now int64, so fractions stored in it are silently
    cut, and `mean` and layers refuse it. A call that is cast at once stays.
    """

    name = "arange-dtype"
    before = "positions = torch.arange(0, 5)"
    after = "positions = torch.arange(0, 5, dtype=torch.float)"
    defaults = {"torch.arange": Default(None, "dtype", _unless_cast, "arange-integers")}
