from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.numbers.integer_uses import always_needs_integer
from fixers.queries.python2.dialect import is_python2_builtin
from fixers.queries.python2.sequence_uses import callee, shows
from fixers.queries.uses import call_taking
from fixers.rewrites.definitions import below_imports, free_name
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_ROUND = '''
    def NAME(number, digits=0):
        """Round to a float, with ties going away from zero."""
        if not math.isfinite(number):
            return float(number)
        scale = fractions.Fraction(10) ** digits
        doubled = math.floor(2 * scale * abs(fractions.Fraction(float(number))))
        return math.copysign((doubled + 1) // 2 / scale, number)
'''
_KEEP_THE_TYPE = ("numpy.array", "numpy.asarray", "torch.tensor")


class Rounding(Python2Rule):
    """Keep Python 2's results of `round`, `math.floor` and `math.ceil`.

    `round(2.5)` was 3.0 and is now 2, so the file gains a short function that rounds ties away from zero. `floor` and
    `ceil` gave floats, which matters where the result is printed or sets an array's dtype.
    """

    name = "rounding"
    calls = ("builtins.round", "math.floor", "math.ceil")
    before = "import math\nlimits = np.array([math.ceil(rate)])"
    after = "import math\nlimits = np.array([float(math.ceil(rate))])"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if not context.python2 or not call.args:
            return None
        if context.name(call.func) != "builtins.round":
            if any(_type_shows(use, context) for use in context.facts.uses(call)):
                return fixed(f"{call.func.label} gave a float in Python 2.", context.edit.wrap(call, "float($it)"))
            return None
        if not is_python2_builtin(call.func, context):
            return None
        name = free_name("round_half_up", call, context)
        keyword = call.argument(None, "ndigits")
        return fixed(
            "Python 2 rounded ties away from zero, and gave a float.",
            context.edit.splice(call.func, call.func.start, call.func.end, name),
            [context.edit.wrap(call, "int($it)")]
            if len(call.arguments) == 1 and always_needs_integer(call, context)
            else [],
            [context.edit.rename(keyword, "digits")] if keyword else [],
            below_imports(_ROUND.replace("NAME", name), call, context),
        )


def _type_shows(use: Node, context: Context) -> bool:
    while isinstance(use.parent, n.List | n.Comprehension):
        use = use.parent
    formatted = use.enclosing(n.BinOp)
    if isinstance(use.parent, n.Compare) or (formatted and formatted.label == "%" and "%s" not in formatted.left.text):
        return False
    call = call_taking(use)
    return shows(use, context) or (callee(use, context) in _KEEP_THE_TYPE and bool(call and len(call.arguments) == 1))
