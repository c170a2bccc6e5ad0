from fixers.context import Context
from fixers.findings import todo
from fixers.queries.training.optimizers import ADAMS
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

LARGE = 1e-6


class AdamEpsilon(Rule):
    """Report an Adam whose `eps` is large enough for its new place in the formula to show.

    `eps` was added before the bias correction, so it counted about 30 times more in the first step than it does now.
    No argument restores that.
    """

    name = "adam-epsilon"
    calls = ADAMS
    before = after = "optimizer = optim.Adam(params, eps=1e-3)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        given = call.arg(3, "eps")
        eps = given and context.value(given).const
        if not isinstance(eps, int | float) or eps <= LARGE or not context.before("adam-epsilon"):
            return None
        return todo(
            f"With eps={eps:g} the first thousand or so steps are now larger. To keep them, set each group's eps to "
            f"{eps:g} / sqrt(1 - beta2 ** step) before each step."
        )
