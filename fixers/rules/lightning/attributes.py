from fixers.bases.table import Advice
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.classes import family
from fixers.queries.library import is_guarded
from fixers.queries.lightning import is_trainer, is_upgraded, role
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

_ON_GPU = "$it.strategy.root_device.type == 'cuda'"
_TRAINER: dict[str, str | Advice] = {
    "running_sanity_check": "$it.sanity_checking",
    "training_type_plugin": "$it.strategy",
    "proc_rank": "$it.global_rank",
    "lr_schedulers": "[vars(config) for config in $it.lr_scheduler_configs]",
    "num_gpus": f"$it.num_devices * ({_ON_GPU})",
    "on_gpu": _ON_GPU,
    "root_gpu": "$it.strategy.root_device.index",
    "resume_from_checkpoint": "$it.ckpt_path",
    "batch_idx": "$it.fit_loop.batch_idx",
    "gpus": Advice("Read `num_devices` or `device_ids`."),
    "num_processes": Advice("Read `num_devices`."),
    "get_model": Advice("Read `lightning_module`."),
    "tune": Advice("Call lr_find or scale_batch_size of pytorch_lightning.tuner.Tuner(trainer)."),
    "tuner": Advice("Use pytorch_lightning.tuner.Tuner(trainer)."),
    "reset_train_dataloader": Advice("Call fit_loop.setup_data(), or read `estimated_stepping_batches`."),
    "progress_bar_dict": Advice("Read `progress_bar_metrics`."),
    **dict.fromkeys(("use_ddp", "use_ddp2", "use_dp"), Advice("Test `world_size`, or the class of `strategy`.")),
}


class LightningAttributes(Rule):
    """Replace the assignment to a module's `hparams`, and the attributes that the Trainer has lost.

    `hparams` is read-only, and `save_hyperparameters` stores the same values.
    """

    name = "lightning-attributes"
    labels = tuple((n.Attribute, name) for name in ("hparams", *_TRAINER))
    example_era = ((1, 6), (3, 8))
    before = """
        import pytorch_lightning as pl
        class Model(pl.LightningModule):
            def __init__(self, hparams):
                super().__init__()
                self.hparams = hparams
    """
    after = before.replace("self.hparams = hparams", "self.save_hyperparameters(hparams)")

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        if not is_upgraded(context) or is_guarded(node, context):
            return None
        if node.label == "hparams":
            return _hyperparameters(node, context)
        if is_stored(node) or not is_trainer(node.value, context):
            return None
        if not context.value(node.value).unknown and context.facts.defines(node.value, node.label):
            return None
        form = _TRAINER[node.label]
        if isinstance(form, Advice):
            return todo(f"The Trainer no longer has `{node.label}`. {form.text}")
        return fixed(f"The Trainer no longer has `{node.label}`.", context.edit.replace(node, form, it=node.value))


def _hyperparameters(node: n.Attribute, context: Context) -> Outcome:
    cls, statement = node.enclosing(n.ClassDef), node.parent
    if not is_stored(node) or node.value.text != "self" or not cls or role(cls, context) not in ("module", "data"):
        return None
    if any("hparams" in each.methods for each in family(cls, context)):
        return None
    if not isinstance(statement, n.Assign) or len(statement.targets) > 1:
        return todo("hparams is read-only. Call self.save_hyperparameters with the values.")
    saving = context.edit.replace(statement, "self.save_hyperparameters($values)", values=statement.value)
    return fixed("hparams is read-only; save_hyperparameters stores the values.", saving)
