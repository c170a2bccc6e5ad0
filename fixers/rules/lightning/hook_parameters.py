from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.model import Change
from fixers.findings import Proposal, fixed, todo
from fixers.queries.classes import reads, super_calls
from fixers.queries.library import is_guarded
from fixers.queries.lightning import role
from fixers.rewrites.methods import open_with
from fixers.rule import Rule
from fixers.syntax import nodes as n

_FOR_ONE_OPTIMIZER = """optimizer_zero_grad on_before_optimizer_step backward configure_gradient_clipping
    lr_scheduler_step"""
_OPTIMIZER: dict[str, str | None] = {"optimizer_idx": "0", "opt_idx": "0"}
_LOST: dict[str, dict[str, str | None]] = {
    "on_train_batch_start": {"dataloader_idx": "0", "unused": "0"},
    "on_train_batch_end": {"dataloader_idx": "0", "unused": "0"},
    "on_train_epoch_end": {"outputs": None, "unused": None},
    "on_validation_epoch_end": {"outputs": None},
    "on_test_epoch_end": {"outputs": None},
    "optimizer_step": {**_OPTIMIZER, "on_tpu": "False", "using_native_amp": None, "using_lbfgs": None},
    **dict.fromkeys(_FOR_ONE_OPTIMIZER.split(), _OPTIMIZER),
}
"""By hook: each parameter that it has lost, with the value that it had, if that is known."""
_OPTIONAL = [f"on_{stage}_batch_{when}" for stage in ("validation", "test", "predict") for when in ("start", "end")]
_CHANGE = "lightning-hook-parameters"


class LightningHookParameters(Rule):
    """Drop the parameters that Lightning's hooks are no longer given.

    Those are the number of the optimizer and, in training, of the loader. In evaluation the number of the loader is
    passed only if there are several, so it needs a default.
    """

    name = "lightning-hook-parameters"
    labels = tuple((n.FunctionDef, name) for name in (*_LOST, *_OPTIONAL))
    example_era = ((1, 8), (3, 8))
    before = """
        import pytorch_lightning as pl
        class Model(pl.LightningModule):
            def on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx):
                self.shrink()
    """
    after = before.replace(", dataloader_idx", "")

    def transform(self, method: n.FunctionDef, context: Context) -> Iterator[Proposal]:
        cls = method.parent and method.parent.parent
        if not isinstance(cls, n.ClassDef) or not role(cls, context) or is_guarded(method, context):
            return
        parameters, edit = method.parameters.items, context.edit
        if method.label not in _LOST:
            last = parameters[-1]
            if last.name.startswith("dataloader") and not last.default and context.predates(_CHANGE).surely:
                default = edit.splice(last, last.end, last.end, " = 0" if last.annotation else "=0")
                yield fixed(f"{last.name} is now passed only if there are several loaders.", default, at=method.name)
            return
        values = _LOST[method.label]
        lost = [each for each in parameters if each.name in values]
        if not lost or all(each.default for each in lost) and not context.predates(_CHANGE).surely:
            return
        names = [each.name for each in lost]
        handed = {call: [it for it in call.arguments if it.value.text in names] for call in super_calls(method)}
        edits: list[Change] = [it for call, gone in handed.items() for it in edit.remove_items(call, gone)]
        passing = [argument.value for gone in handed.values() for argument in gone]
        needed = [name for name in names if any(it not in passing for it in reads(method, name))]
        message = f"{method.label} is no longer given {', '.join(names)}."
        if unknown := [name for name in needed if values[name] is None]:
            yield todo(f"{message} Find another source for {', '.join(unknown)}.", at=method.name)
            return
        if needed:
            edits.append(open_with(method, [f"{name} = {values[name]}" for name in needed], context))
        yield fixed(message, edit.remove_items(method.parameters, lost), edits, at=method.name).of(method.name)
        if method.label == "optimizer_step" and not any(
            reads(method, it.name) for it in parameters if "closure" in it.name
        ):
            yield todo("The closure now does the forward and backward pass. Pass it to optimizer.step.", at=method.name)
