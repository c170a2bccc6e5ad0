from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.callees import callee
from fixers.queries.spread import is_spread, spread_entry
from fixers.queries.training.optimizers import SCHEDULERS
from fixers.rewrites.arguments import without
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_PLATEAU = "optimizer mode factor patience verbose threshold threshold_mode cooldown min_lr eps"
_POSITIONS = {"_LRScheduler": 2, "LRScheduler": 2, "LambdaLR": 3, "MultiplicativeLR": 3, "ExponentialLR": 3}
_POSITIONS |= {"StepLR": 4, "MultiStepLR": 4, "CosineAnnealingLR": 4, "CosineAnnealingWarmRestarts": 5}


class SchedulerVerbose(Rule):
    """Drop a scheduler's `verbose`.

    The argument is gone. It was the fifth of `ReduceLROnPlateau`, where a flag by position now sets the threshold.
    """

    name = "scheduler-verbose"
    calls = (f"{SCHEDULERS}*",)
    methods = ("__init__",)
    before = "scheduler = optim.lr_scheduler.ReduceLROnPlateau(optimizer, 'min', 0.1, 10, False, 0.01)"
    after = "scheduler = optim.lr_scheduler.ReduceLROnPlateau(optimizer, 'min', 0.1, 10, threshold=0.01)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        called = callee(call, context)
        if not called or not called.name.startswith(SCHEDULERS):
            return None
        position, names = _POSITIONS.get(called.short), ""
        if called.short == "ReduceLROnPlateau":
            fifth = called.arg(4)
            early = fifth is not None and (
                context.value(fifth).is_scalar("bool") or context.before("scheduler-verbose-added")
            )
            position, names = (4, _PLATEAU) if early else (9, "")
        if not (verbose := called.argument(position, "verbose")):
            return _from_dict(call, context) if is_spread(call, "verbose", context) else None
        proposals = [fixed("Schedulers no longer take verbose.", without(called, names.split(), [verbose], context))]
        if verbose.value.text not in ("False", "0"):
            proposals.append(note("The scheduler no longer prints changes of rate. Log get_last_lr() to see them."))
        return proposals


def _from_dict(call: n.Call, context: Context) -> Outcome:
    entry = spread_entry(call, "verbose", lambda it: (context.name(it.func) or "").startswith(SCHEDULERS), context)
    if entry is None or entry.parent is None:
        return todo("Schedulers no longer take verbose. Keep it out of the keywords that are passed here.")
    return fixed("Schedulers no longer take verbose.", context.edit.remove_items(entry.parent, [entry]))
