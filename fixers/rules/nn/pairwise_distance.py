from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.callees import applications
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_LAYER = "torch.nn.PairwiseDistance"


class PairwiseDistance(Rule):
    """Keep the shape and the axis of `pairwise_distance`.

    In torch 0.3 it gave a column, `(N, 1)`, which decides how it broadcasts against labels. It also measured
    along dimension 1, and now along the last.
    """

    name = "pairwise-distance"
    calls = ("torch.nn.functional.pairwise_distance", "torch.pairwise_distance", _LAYER)
    before = "distance = F.pairwise_distance(left, right)"
    after = "distance = F.pairwise_distance(left, right, keepdim=True)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        layer = context.name(call.func) == _LAYER
        keepdim = call.argument(2 if layer else 4, "keepdim")
        uses = applications(call, context) if layer else [call]
        deep = [use for use in uses if len(use.args) > 1 and (context.value(use.args[0]).rank or 0) > 2]
        if not deep:
            if keepdim or not context.before("distance-drops-dim"):
                return None
            return fixed("The result was a column.", context.edit.add_argument(call, "keepdim=True"))
        if not context.before("distance-last-dim"):
            return None
        if keepdim or any(len({context.value(it).rank for it in use.args[:2]}) > 1 for use in deep):
            return todo("The distance was taken along dimension 1, and is now taken along the last.")
        edits = [context.edit.wrap(it, "$it.movedim(1, -1)") for use in deep for it in use.args[:2]]
        return fixed("The distance was taken along dimension 1.", edits)
