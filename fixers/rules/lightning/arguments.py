from collections.abc import Iterator

from fixers.analysis.values import Instance
from fixers.bases.library import LibraryArguments
from fixers.bases.table import Advice
from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.lightning import ROOTS, is_trainer, is_upgraded, role
from fixers.rewrites.rows import Becomes
from fixers.syntax import nodes as n

_MODE = Becomes(None, {"'auto'": Advice("It meant 'max' if the name of the monitored value has `acc`, else 'min'.")})
_LOADERS = {"test_dataloaders": Becomes("dataloaders=$it"), "val_dataloaders": Becomes("dataloaders=$it")}
_CLASSES = {
    ("ModelCheckpoint", "model_checkpoint"): {
        "period": Becomes("every_n_epochs=$it"),
        "every_n_val_epochs": Becomes("every_n_epochs=$it"),
        "prefix": Becomes(Advice("Start `filename` with it."), {"''": ""}),
        "save_top_k": Becomes(None, {"None": ""}),
        "mode": _MODE,
    },
    ("EarlyStopping", "early_stopping"): {"mode": _MODE},
}
_LOG = {"sync_dist_op": Becomes("reduce_fx=$it", {"'mean'": ""})}


class LightningArguments(LibraryArguments):
    """Rename the arguments of Lightning's callbacks, of `fit` and `test`, and of `log`.

    `load_from_checkpoint` always made a new module, and now refuses to be called on one.
    """

    name = "lightning-arguments"
    change = "lightning-trainer-arguments"
    methods = ("fit", "test", "validate", "log", "log_dict", "load_from_checkpoint", "manual_backward")
    example_era = ((1, 8), (3, 8))
    before = "from pytorch_lightning.callbacks import ModelCheckpoint\nsaver = ModelCheckpoint(period=5)"
    after = "from pytorch_lightning.callbacks import ModelCheckpoint\nsaver = ModelCheckpoint(every_n_epochs=5)"
    arguments = {
        **{
            f"{root}.callbacks.{path}{name}": rows
            for (name, module), rows in _CLASSES.items()
            for root in ROOTS
            for path in ("", f"{module}.")
        },
        "Trainer.fit": {"train_dataloader": Becomes("train_dataloaders=$it")},
        "Trainer.test": _LOADERS,
        "Trainer.validate": _LOADERS,
        "LightningModule.log": _LOG,
        "LightningModule.log_dict": _LOG,
    }

    def callee(self, call: n.Call, context: Context) -> str | None:
        if call.receiver is None or context.name(call.func) or not is_upgraded(context):
            return context.name(call.func)
        if is_trainer(call.receiver, context):
            return f"Trainer.{call.method}"
        cls = call.enclosing(n.ClassDef)
        return f"LightningModule.{call.method}" if cls and role(cls, context) else None

    def transform(self, call: n.Call, context: Context) -> Iterator[Proposal]:
        yield from super().transform(call, context)
        if "mode" in self.arguments.get(context.name(call.func) or "", {}) and not call.argument(None, "mode"):
            monitored = next((context.value(it.value).const for it in call.arguments if it.label == "monitor"), None)
            if "acc" in str(monitored) and context.predates("lightning-monitor-mode").surely and not call.starred:
                yield fixed(
                    "A name with `acc` was maximised by default.", context.edit.add_argument(call, "mode='max'")
                )
        if "period" in self.arguments.get(context.name(call.func) or "", {}) and is_upgraded(context):
            yield from (_split_path(it, context) for it in call.arguments if it.label == "filepath")
        optimizer = call.argument(1, "optimizer") if call.method == "manual_backward" and is_upgraded(context) else None
        if optimizer and "opt" in optimizer.text.lower():
            yield fixed("manual_backward no longer takes the optimizer.", context.edit.remove_items(call, [optimizer]))
        module = call.receiver if call.method == "load_from_checkpoint" and is_upgraded(context) else None
        if module and context.value(module).only(Instance) and not context.facts.defines(module, call.func.label):
            message = "load_from_checkpoint must be called on the class. It returns a new module, as it always did."
            yield fixed(message, context.edit.wrap(module, "type($it)")).of(call.func)


def _split_path(argument: n.Argument, context: Context) -> Proposal:
    """A last part with braces was the pattern of the name. Any other was a folder only if that existed."""
    path, edit = argument.value, context.edit
    joined = path.args if isinstance(path, n.Call) and context.name(path.func) == "os.path.join" else []
    last = joined[-1] if len(joined) > 1 else path
    folder, _, pattern = str(last.value if isinstance(last, n.String) else "").rpartition("/")
    message = "filepath= is now dirpath= and filename=."
    if "{" in pattern and last is path and folder and "'" not in folder + pattern:
        return fixed(message, edit.replace(argument, "dirpath=$a, filename=$b", a=repr(folder), b=repr(pattern)))
    if "{" in pattern and last is not path and not folder:
        form = "dirpath=$parts" if len(joined) == 2 else "dirpath=os.path.join($parts)"
        return fixed(message, edit.replace(argument, f"{form}, filename=$last", parts=joined[:-1], last=last))
    return todo(f"{message} Give the folder as the one, and any pattern for the name as the other.", at=argument)
