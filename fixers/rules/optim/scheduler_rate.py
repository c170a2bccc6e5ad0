from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.rules.optim.schedulers import CHAINED, kinds_of
from fixers.syntax import nodes as n


class SchedulerRate(Rule):
    """Read a scheduler's rate with `get_last_lr`.

    `get_lr` now computes the next rate from the present one, so it reports a decay twice, and warns.
    """

    name = "scheduler-rate"
    changed_in = "torch 1.4"
    methods = ("get_lr",)
    before = "print(optim.lr_scheduler.StepLR(optimizer, 30).get_lr())"
    after = "print(optim.lr_scheduler.StepLR(optimizer, 30).get_last_lr())"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        scheduler, scope = call.receiver, call.enclosing(n.ClassDef)
        if scheduler is None or context.facts.defines(scheduler, "get_lr"):
            return None
        if scope and any("lr_scheduler" in base for base in context.facts.bases(scope)):
            return None
        kinds = kinds_of(scheduler, context)
        if not kinds and not (context.value(scheduler).unknown and "scheduler" in scheduler.text.lower()):
            return None
        edit = context.edit.rename(call.func, "get_last_lr")
        computed_afresh = kinds and not kinds & CHAINED or (1, 2) <= context.dating.era.torch < (1, 4)
        if computed_afresh or context.before((1, 1)):
            return fixed("get_last_lr gives the rate in use.", edit)
        return todo("get_lr warns and, as it did, applies a decay twice. get_last_lr gives the rate in use.", edit)
