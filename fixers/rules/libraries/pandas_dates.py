import re

from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.library import is_guarded, will_meet
from fixers.queries.numbers.frames import frames, uses_pandas
from fixers.queries.uses import call_of
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_UNITS = {"H": "h", "T": "min", "t": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_ENDS = {"M": "ME", "m": "ME", "Q": "QE", "Y": "YE", "A": "YE", "BM": "BME", "AS": "YS"}
"""A period keeps these names; only a point in time is at the end of one."""
_FUNCTIONS = {
    "pandas.date_range": (3, "freq"),
    "pandas.Grouper": (None, "freq"),
    "pandas.tseries.frequencies.to_offset": (0, "freq"),
}
_METHODS = {"resample": (0, "rule"), "asfreq": (0, "freq"), "floor": (0, "freq"), "ceil": (0, "freq")}


class PandasDates(Rule):
    """Spell pandas' frequencies as it does today, and take the week from `isocalendar`.

    `H` is now `h`, `T` is `min` and `M` is `ME`. A frequency that is not written at the call is left as it is.
    """

    name = "pandas-dates"
    calls = tuple(_FUNCTIONS)
    methods = tuple(_METHODS)
    labels = ((n.Attribute, "week"), (n.Attribute, "weekofyear"))
    example_era = ((1, 4), (3, 7))
    before = "import pandas as pd\nhours = pd.date_range('2020', periods=9, freq='2H')"
    after = before.replace("2H", "2h")

    def transform(self, node: n.Call | n.Attribute, context: Context) -> Outcome:
        if not uses_pandas(context) or not will_meet("pandas-frequencies", context) or is_guarded(node, context):
            return None
        if isinstance(node, n.Attribute):
            return None if call_of(node) else _week(node, context)
        place = _FUNCTIONS.get(context.name(node.func) or "")
        if not place and node.receiver and frames(node.receiver, context).makers:
            place = _METHODS.get(node.method or "")
        text = node.arg(*place) if place else None
        found = re.fullmatch(r"(\d*)([A-Za-z]+)(-[A-Z]{3})?", str(text.value)) if isinstance(text, n.String) else None
        periods = node.receiver and context.facts.project.mentioned & {"to_period", "period_range", "PeriodIndex"}
        if not text or not found or not (unit := (_UNITS if periods else _UNITS | _ENDS).get(found[2])):
            return None
        new = f"{found[1]}{unit}{found[3] or ''}"
        return fixed(f"The frequency {found[0]} is now {new}.", context.edit.replace(text, repr(new)))


def _week(node: n.Attribute, context: Context) -> Outcome:
    """A single Timestamp still has it."""
    if node.value.label == "dt" and isinstance(node.value, n.Attribute) and node.value.value.text != "self":
        form = "$it.isocalendar().week.astype('int64')"
    elif _is_index(node.value, context):
        form = "pandas.Index($it.isocalendar().week, 'int64')"
    else:
        return None
    return fixed(f"{node.label} is now a part of isocalendar().", context.edit.replace(node, form, it=node.value))


def _is_index(node: Node, context: Context) -> bool:
    function = node.enclosing(n.FunctionDef)
    stated = function and f"{node.text}:" in function.parameters.text and "DatetimeIndex" in function.parameters.text
    made = [it for it in context.facts.origins(node) or [node] if isinstance(it, n.Call)]
    makers = {context.name(call.func) for call in made}
    return bool(stated or makers and makers <= {"pandas.DatetimeIndex", "pandas.date_range"})
