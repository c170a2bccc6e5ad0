from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.training.optimizers import SCHEDULERS
from fixers.queries.training.schedulers import kinds_of
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_COMPUTED_AFRESH = {"LambdaLR", "CyclicLR", "OneCycleLR", "CosineAnnealingWarmRestarts"}


class SchedulerRate(Rule):
    """Read a scheduler's rate with `get_last_lr`.

    `get_lr` now computes the next rate from the present one, so it reports a decay twice, and warns.
    """

    name = "scheduler-rate"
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
        edit = context.edit.rename(call.func, "get_last_lr")
        if context.value(scheduler).unknown and not call.arguments and context.before("scheduler-chainable"):
            return todo("If this is a scheduler of torch's, get_last_lr now gives the rate in use.", edit)
        if not kinds:
            return None
        all_torch = context.facts.is_a(scheduler, SCHEDULERS)
        ended = "scheduler-recursive" if context.predates("scheduler-closed-form").maybe else "scheduler-chainable"
        if all_torch and (kinds <= _COMPUTED_AFRESH or context.before(ended)):
            return fixed("get_last_lr gives the rate in use.", edit)
        return todo("get_lr warns and, as it did, applies a decay twice. get_last_lr gives the rate in use.", edit)
