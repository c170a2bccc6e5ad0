from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.purity import can_repeat
from fixers.queries.training.optimizers import SCHEDULERS
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class OptimizerClass(Rule):
    """Keep `isinstance` tests of optimizers and schedulers answering as they did.

    The schedulers now derive from `LRScheduler`, not `_LRScheduler`, and `AdamW` has become a kind of `Adam`.
    """

    name = "optimizer-class"
    calls = ("builtins.isinstance",)
    before = "stepped = isinstance(x, optim.lr_scheduler._LRScheduler)"
    after = (
        "stepped = isinstance(x, optim.lr_scheduler.LRScheduler) "
        "and not isinstance(x, optim.lr_scheduler.ReduceLROnPlateau)"
    )

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if len(call.args) != 2:
            return None
        subject, classes = call.args
        named = {context.name(it): it for it in (classes.children if isinstance(classes, n.Tuple) else [classes])}
        if (base := named.get(f"{SCHEDULERS}_LRScheduler")) and context.predates("scheduler-base-public").maybe:
            # The plateau scheduler has joined the family, and its step takes other arguments.
            newcomer, edits = (
                f"{SCHEDULERS}ReduceLROnPlateau",
                [context.edit.retarget(base, f"{SCHEDULERS}LRScheduler")],
            )
            possible = context.value(subject).unknown or "ReduceLROnPlateau" in context.facts.project.mentioned
        elif "torch.optim.Adam" in named:
            newcomer, edits, possible = "torch.optim.AdamW", [], "AdamW" in context.facts.project.mentioned
        else:
            return None
        covered = named.keys() & {newcomer, "builtins.object", *([] if edits else ["torch.optim.Optimizer"])}
        if possible and not covered and (edits or context.before("adamw-is-adam")):
            if not can_repeat(subject, context) or not all(name and name.startswith("torch.") for name in named):
                return todo(f"{newcomer} now passes this test too. Rule it out.", edits)
            edits.append(context.edit.wrap(call, f"$it and not isinstance($x, {newcomer})", x=subject))
        return fixed("The class hierarchy has changed.", edits) if edits else None
