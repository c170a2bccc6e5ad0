import re

from fixers.bases.table import Advice, Expression, Inline, Move, Row, TableRule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.arguments import bind_values
from fixers.queries.uses import call_of
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_BUILTINS = {"float": "float", "int": "int", "object": "object", "str": "str", "complex": "complex", "unicode": "str"}
_RENAMED = {
    "float64": "float_",
    "complex128": "complex_ cfloat",
    "longdouble": "longfloat",
    "bytes_": "string_",
    "str_": "unicode_",
    "bool_": "bool8",
    "intp": "int0",
    "inf": "Inf Infinity infty PINF",
    "nan": "NaN NAN",
    "prod": "product",
    "cumprod": "cumproduct",
    "all": "alltrue",
    "any": "sometrue",
    "round": "round_",
    "trapezoid": "trapz",
    "asmatrix": "mat",
    "vstack": "row_stack",
    "pad": "lib.pad",
}
_FLOAT = re.compile(r"(builtins\.|numpy\.)?float(_|\d*)")
_WARNINGS = ("VisibleDeprecationWarning", "ComplexWarning", "RankWarning", "AxisError")


class NumpyNames(TableRule):
    """Replace the names that NumPy removed.

    `np.float` and `np.int` were Python's own `float` and `int`, so the dtype stays 64 bits wide. `random_integers`
    included its upper bound, and `in1d` flattened its result.
    """

    name = "numpy-names"
    before = "labels = np.zeros(4, dtype=np.int)"
    after = "labels = np.zeros(4, dtype=int)"
    rows = {
        **{f"numpy.{old}": Move(f"builtins.{new}") for old, new in _BUILTINS.items()},
        **{f"numpy.{old}": Move(f"numpy.{new}") for new, names in _RENAMED.items() for old in names.split()},
        **{f"numpy.{name}": Move(f"numpy.exceptions.{name}") for name in _WARNINGS},
        "numpy.math": Move("math"),
        "numpy.warnings": Move("warnings"),
        "numpy.NINF": Expression("-numpy.inf"),
        "numpy.asscalar": Inline("a", "$a.item()"),
        "numpy.asfarray": Inline("a", "numpy.asarray($a, dtype=float)"),
        "numpy.msort": Inline("a", "numpy.sort($a, axis=0)"),
        "numpy.alen": Inline("a", "len($a)"),
        "numpy.rank": Inline("a", "numpy.ndim($a)"),
        "numpy.in1d": Inline("ar1 ar2", "numpy.isin($ar1, $ar2).ravel()"),
        "numpy.random.random_integers": Inline("low high", "numpy.random.randint($low, $high + 1)"),
        "numpy.find_common_type": Advice("Use numpy.result_type."),
        "numpy.cast": Advice("Use numpy.asarray with a dtype."),
    }

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        call, edit = call_of(node), context.edit
        if call and name == "numpy.random.random_integers":
            return random_integers(call, context)
        if call and name == "numpy.in1d" and len(call.arguments) > 2:
            return fixed("in1d is a flat isin.", edit.retarget(node, "numpy.isin"), edit.wrap(call, "$it.ravel()"))
        dtype = call.arg(1, "dtype") if call and name == "numpy.asfarray" else None
        if dtype and _FLOAT.fullmatch(str(context.name(dtype) or context.value(dtype).const)):
            return fixed("With a float dtype, asfarray is asarray.", edit.retarget(node, "numpy.asarray"))
        return super().use(node, name, row, context)


def random_integers(call: n.Call, context: Context) -> Outcome:
    """One bound meant 1 to that bound. The same numbers are drawn."""
    given, edit = bind_values(call, "low high size"), context.edit
    if not given or "low" not in given:
        return todo("random_integers is deprecated. Use randint(low, high + 1).")
    has_high = "high" in given and given["high"].text != "None"
    low, high = (given["low"], given["high"]) if has_high else (1, given["low"])
    end = str(high.value + 1) if isinstance(high, n.Number) else edit.code(call, "$high + 1", high=high)
    size = [edit.code(call, "size=$size", size=given["size"])] if "size" in given else []
    own = call.receiver if call.receiver and not context.name(call.func) else None
    template = "$state.randint($low, $end, $size)" if own else "numpy.random.randint($low, $end, $size)"
    return fixed(
        "randint leaves out its upper bound.", edit.replace(call, template, state=own, low=low, end=end, size=size)
    )
