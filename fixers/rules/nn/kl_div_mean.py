from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.callees import Callee, applications
from fixers.queries.training.losses import KL_DIV, given
from fixers.queries.uses import mentioning, method_on
from fixers.rewrites.reductions import MEAN, flags_of, reduction_of, with_reduction
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class KlDivMean(Rule):
    """Average a KL divergence over its elements without the warning.

    The default reduction warns, and suggests `batchmean`, which gives a larger value.
    """

    name = "kl-div-mean"
    calls = KL_DIV
    run_order = 4
    before = "loss = F.kl_div(log_p, q)"
    after = "loss = F.kl_div(log_p, q, reduction='none').mean()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        called = Callee(context.name(call.func) or "", call)
        flags, named = flags_of(called, context), given(called, "reduction")
        if call.starred or reduction_of(flags, context) != MEAN:
            return None
        if named and not flags and named.value.text.strip("'\"") not in ("mean", "elementwise_mean"):
            return None
        uses = [call] if called.short == "kl_div" else applications(call, context)
        if called.short != "kl_div" and not _only_called(call, uses, context):
            message = "The mean over all elements warns. Use reduction='none' and .mean(); 'batchmean' is larger."
            return [
                note(message),
                *([fixed("Drop the flags.", with_reduction(called, MEAN, context))] if flags else []),
            ]
        edits = [*with_reduction(called, "'none'", context), *(context.edit.wrap(it, "$it.mean()") for it in uses)]
        return fixed("Take the mean over all elements, as it did.", edits)


def _only_called(layer: n.Call, uses: list[n.Call], context: Context) -> bool:
    """Whether these calls are all that the layer is used for, and none of them can be of another loss."""
    if not uses or any(len({getattr(it, "site", 0) for it in context.value(use.func).atoms}) > 1 for use in uses):
        return False
    holders = [layer]
    for holder in holders:
        for use in context.facts.uses(holder):
            if (move := method_on(use)) and move.method in ("cuda", "cpu", "to"):
                holders += [] if move in holders else [move]
            elif use.parent not in uses and type(use.parent) is not n.ExprStatement:
                return False
    stored = {it.label for holder in holders for it in context.facts.appearances(holder) if type(it) is n.Attribute}
    mentions = (it for name in stored for it in mentioning(name, context) if type(it) is n.Attribute)
    return not any(context.value(it).unknown for it in mentions)
