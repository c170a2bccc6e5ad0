from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.model import Change
from fixers.findings import Proposal, fixed, todo
from fixers.queries.classes import ancestors, descendants, family, methods_named, reads, returned
from fixers.queries.library import is_guarded
from fixers.queries.lightning import hooks_named, places_naming, reads_parameter, role
from fixers.rewrites.lightning.manual_step import manual_step
from fixers.rewrites.methods import add_before, mentions, open_with, rename_method, unused_member
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_AUTOMATIC_ONLY = """optimizer_step optimizer_zero_grad backward training_step_end training_epoch_end
    configure_gradient_clipping on_before_zero_grad lr_scheduler_step toggle_optimizer tbptt_split_batch"""
_REFUSED = ("gradient_clip_val", "accumulate_grad_batches")


class LightningOptimizers(Rule):
    """Port a `training_step` that takes `optimizer_idx`.

    Lightning called it once for each optimizer, and now leaves several optimizers to the module. The method keeps its
    body under a new name, and a new `training_step` does what Lightning did: it freezes the other optimizers'
    parameters, steps each optimizer in turn and then the schedulers. With one optimizer the parameter is dropped.
    """

    name = "lightning-optimizers"
    labels = ((n.FunctionDef, "training_step"),)
    example_era = ((1, 8), (3, 8))
    before = """
        import pytorch_lightning as pl
        class Model(pl.LightningModule):
            def training_step(self, batch, batch_idx, optimizer_idx=0):
                return self.loss(batch)
            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), 0.1)
    """
    after = before.replace(", optimizer_idx=0", "")

    def transform(self, step: n.FunctionDef, context: Context) -> Iterator[Proposal]:
        cls = step.parent and step.parent.parent
        if not isinstance(cls, n.ClassDef) or not _index(step) or role(cls, context) != "module":
            return
        if is_guarded(step, context) or any(map(_index, methods_named(step.label, ancestors(cls, context)))):
            return
        relatives, below = family(cls, context), descendants(cls, context)
        steps = [each for each in methods_named(step.label, [cls, *below]) if _index(each)]
        calls = [it for it in mentions(step.label, context) if it.enclosing(n.ClassDef) in relatives]
        made = [it for each in methods_named("configure_optimizers", relatives) for it in returned(each)]
        manual = any("automatic_optimization" in each.text for each in relatives)
        single = made and all(_is_one(each, context) for each in made)
        if not calls and (single or manual and not reads(step, "optimizer_idx")):
            edits = [edit for each in steps for edit in _without_index(each, context)]
            dropped = fixed("training_step is no longer given optimizer_idx.", edits, at=step.name)
            yield dropped.of(*(each.name for each in steps if each.file is step.file))
            return
        if reason := "it sets automatic_optimization" if manual else _obstacle(relatives, calls, context):
            advice = "Set automatic_optimization = False, and step each of self.optimizers() here."
            yield todo(
                f"training_step is no longer given optimizer_idx. {advice} No edit was made: {reason}.", at=step.name
            )
            return
        name = unused_member("optimizer_loss", context)
        automatic = (each for each in below if _is_automatic(each))
        yield fixed(
            f"Several optimizers need manual optimization, so a new training_step calls {name} for each.",
            open_with(cls, ["automatic_optimization = False"], context),
            add_before(step, [manual_step(name, steps, relatives, made, context)], context),
            (rename_method(each, name, context) for each in steps),
            (context.edit.rename(each, name) for each in calls),
            (open_with(each, ["automatic_optimization = True"], context) for each in automatic),
            at=step.name,
        )
        if named := [name for name in _REFUSED if any(places_naming(name, context))]:
            message = f"Under manual optimization the Trainer refuses {' and '.join(named)}. If set, do that here."
            yield todo(message, at=step.name)


def _index(step: n.FunctionDef) -> n.Parameter | None:
    return next((each for each in step.parameters.items if each.name == "optimizer_idx"), None)


def _is_automatic(cls: n.ClassDef) -> bool:
    """A subclass with a step for one optimizer, which must not inherit manual optimization."""
    return "training_step" in cls.methods and not _index(cls.methods["training_step"])


def _without_index(step: n.FunctionDef, context: Context) -> Iterator[Change]:
    yield from context.edit.remove_items(step.parameters, [it for it in [_index(step)] if it])
    if reads(step, "optimizer_idx"):
        yield open_with(step, ["optimizer_idx = 0"], context)


def _is_one(made: Node, context: Context) -> bool:
    """Whether this result of `configure_optimizers` holds exactly one optimizer."""
    match made:
        case n.Tuple(children=[n.List() as first, _]) | n.List(children=[first]):
            return _is_one(first, context)
        case n.Dict():
            return True
    return context.facts.is_a(made, "torch.optim.")


def _obstacle(relatives: list[n.ClassDef], calls: list[n.Attribute], context: Context) -> str | None:
    if hook := next((name for name in _AUTOMATIC_ONLY.split() if methods_named(name, relatives)), None):
        return f"the module also has {hook}, which would no longer take part"
    for step in methods_named("training_step", relatives):
        if _index(step) and len(step.parameters.items) != 4 or not _index(step) and any(map(step.contains, calls)):
            return "a step takes further arguments, or calls another step"
    if sum(isinstance(it, n.Attribute) for it in mentions("training_step", context)) > len(calls):
        return "other code calls training_step"
    text = " ".join(each.text for each in methods_named("configure_optimizers", relatives))
    if word := next((word for word in ("frequency", "Plateau", "monitor", "LBFGS") if word in text), None):
        return f"configure_optimizers speaks of `{word}`, for which Lightning had a procedure of its own"
    watching = [(it, 0) for it in methods_named("on_train_batch_end", relatives)]
    watching += [(it, 2) for it in hooks_named("on_train_batch_end", context, "callback")]
    return "on_train_batch_end reads its outputs" if any(reads_parameter(*it) for it in watching) else None
