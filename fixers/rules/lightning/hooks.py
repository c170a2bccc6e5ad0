from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.model import CannotEdit
from fixers.findings import Proposal, fixed, todo
from fixers.queries.classes import ancestors, descendants, methods_named, returned, super_calls
from fixers.queries.lightning import hooks_named, role
from fixers.rewrites.lightning import epoch_outputs
from fixers.rewrites.lightning.hook_plan import HookPlan
from fixers.rewrites.lightning.returned_logs import logged
from fixers.rewrites.methods import mentions, rename_method
from fixers.rule import Rule
from fixers.syntax import nodes as n

_SUCCESSORS = {
    "on_epoch_start": "on_train_epoch_start",
    "on_epoch_end": "on_train_epoch_end",
    "on_batch_start": "on_train_batch_start",
    "on_batch_end": "on_train_batch_end",
    "on_pretrain_routine_start": "on_fit_start",
    "on_pretrain_routine_end": "on_fit_start",
}
_OLD = {*_SUCCESSORS, *epoch_outputs.EARLIER.values(), *(f"{stage}_epoch_end" for stage in epoch_outputs.STAGES)}


class LightningHooks(Rule):
    """Move the work of the hooks that Lightning no longer calls to those that it does.

    `on_epoch_end` and its like are passed over in silence. They also ran around validation and testing, so they keep
    doing that. For `validation_epoch_end(outputs)` and its like, the module now collects the outputs itself. What
    these hooks and `training_step` returned for the logs now goes through `self.log`.
    """

    name = "lightning-hooks"
    kinds = (n.ClassDef,)
    example_era = ((1, 8), (3, 8))
    before = """
        import pytorch_lightning as pl
        class Model(pl.LightningModule):
            def on_epoch_end(self):
                self.shrink()
    """
    after = before.replace("on_epoch_end", "on_train_epoch_end")

    def transform(self, cls: n.ClassDef, context: Context) -> Iterator[Proposal]:
        if "training_step" in cls.methods and role(cls, context) and context.predates("lightning-returned-logs").maybe:
            yield from _returned_logs(cls.methods["training_step"], context)
        if _OLD.isdisjoint(cls.methods) or (kind := role(cls, context)) not in ("module", "callback"):
            return
        plan = HookPlan(cls, kind == "callback", context)
        names = [method.name for name, method in cls.methods.items() if name in _OLD]
        try:
            doubts = [
                it for stage in epoch_outputs.STAGES for it in epoch_outputs.port(plan, stage) if kind == "module"
            ]
            doubts += [it for old in _SUCCESSORS if old in cls.methods for it in _forward(plan, old)]
            edits = list(plan.all_edits())
        except CannotEdit as reason:
            for name in names:
                yield todo(
                    f"Lightning no longer calls {name.label}. Port this class's hooks by hand: {reason}.", at=name
                )
            return
        if edits:
            yield fixed(" ".join(plan.messages), edits, at=names[0])
        yield from doubts


def _forward(plan: HookPlan, old: str) -> Iterator[Proposal]:
    cls, context, method, hooks = plan.cls, plan.context, plan.cls.methods[old], [_SUCCESSORS[old]]
    if methods_named(old, ancestors(cls, context)):
        return
    methods = methods_named(old, [cls, *descendants(cls, context)])
    inherited = [call.func for each in methods for call in super_calls(each)]
    if any(it not in inherited for it in mentions(old, context)):
        return  # the project calls it itself
    if "epoch" in old:
        age = context.predates("lightning-epoch-hooks-everywhere")
        stages = [it for it in ("validation", "test") if hooks_named(f"{it}_step", context, "module")]
        hooks += [old.replace("epoch", f"{stage}_epoch") for stage in stages if not age.surely]
        if stages and age.maybe and not age.surely:
            message = f"{old} is taken to have run around validation too. Pin pytorch-lightning to say whether it did."
            yield todo(message, at=method.name)
    alone = sum(_SUCCESSORS.get(name) == hooks[0] for name in cls.methods) == 1
    simple = len(hooks) == 1 and "batch" not in old and alone and plan.is_free(hooks[0])
    name = hooks[0] if simple else f"_{old}"
    plan.edits += [rename_method(each, name, context) for each in methods]
    for call in (call for each in methods for call in super_calls(each)):
        if simple or not method.contains(call):
            plan.edits.append(context.edit.rename(call.func, name))
        elif isinstance(call.parent, n.ExprStatement | n.Return):
            plan.edits.append(context.edit.delete(call.parent))
    for hook in [] if simple else hooks:
        arguments = ", ".join(plan.parameters(hook)[: len(plan.given)])
        plan.run_in(hook, [f"self.{name}({arguments})"], method, last=old.endswith("end"))
    plan.messages.append(f"{old} is no longer called, so its work moves to {' and '.join(hooks)}.")


def _returned_logs(step: n.FunctionDef, context: Context) -> Iterator[Proposal]:
    if any(it.value in ("log", "progress_bar") for it in step.find(n.String) if isinstance(it.parent, n.Pair)):
        yield from logged([it for it in returned(step) if not context.value(it).is_tensor], context)
