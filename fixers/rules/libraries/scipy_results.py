from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class ScipyResults(Rule):
    """Keep the old results of `scipy.stats.mode`, and point out those of `simps`.

    `mode` kept the axis that it reduced, so code reads `mode(x)[0][0]`. For an even number of points, `simps` averaged
    two estimates, and `simpson` corrects the last interval.
    """

    name = "scipy-results"
    calls = ("scipy.stats.mode", "scipy.integrate.simps")
    before = "import scipy.stats\nvote = scipy.stats.mode(votes)[0][0]"
    after = "import scipy.stats\nvote = scipy.stats.mode(votes, keepdims=True)[0][0]"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if context.name(call.func) == "scipy.integrate.simps":
            return _simps(call, context)
        axis = call.arg(1, "axis")
        if call.starred or call.argument(None, "keepdims") or not context.before("scipy-mode-dims"):
            return None
        if axis and axis.text == "None":  # it flattened the input, and kept that one axis
            edits = [context.edit.wrap(call.args[0], "numpy.ravel($it)"), context.edit.replace(axis, "0")]
        else:
            edits = []
        above = call.parent.parent if isinstance(call.parent, n.Subscript | n.Attribute) else None
        given = context.value(call.arg(0) or call)
        flat = given.rank == 1 or context.facts.elements(given).is_number
        fails_today = isinstance(above, n.Subscript) and flat
        return fixed(
            "mode no longer keeps the axis.",
            edits,
            context.edit.add_argument(call, "keepdims=True"),
            certain=fails_today,
        )


def _simps(call: n.Call, context: Context) -> Outcome:
    samples = context.value(call.arg(0, "y") or call)
    length = (samples.shape or [None])[-1]
    if length and length % 2 and not call.argument(None, "even"):
        return None
    return todo("For an even number of points simpson differs slightly from simps, and it takes no even= argument.")
