from fixers.bases.library import LibraryNames, proposals
from fixers.bases.table import Advice, Move, Row
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.library import is_guarded
from fixers.queries.uses import call_of
from fixers.rewrites.rows import Becomes, port_arguments
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_PL = "pytorch_lightning"
_RANK_ZERO = ("rank_zero_only", "rank_zero_info", "rank_zero_warn", "rank_zero_debug")
_MOVED = {
    "utilities.seed.seed_everything": "seed_everything",
    "core.lightning.LightningModule": "LightningModule",
    "core.lightning": "core.module",
    "callbacks.base": "callbacks.callback",
    "callbacks.base.Callback": "callbacks.Callback",
    "callbacks.ProgressBarBase": "callbacks.ProgressBar",
    "callbacks.progress.ProgressBarBase": "callbacks.ProgressBar",
    "callbacks.LearningRateLogger": "callbacks.LearningRateMonitor",
    "callbacks.lr_logger.LearningRateLogger": "callbacks.LearningRateMonitor",
    "loggers.base": "loggers.logger",
    "loggers.base.LightningLoggerBase": "loggers.Logger",
    "loggers.LightningLoggerBase": "loggers.Logger",
    "profiler": "profilers",
    "profiler.BaseProfiler": "profilers.Profiler",
    "utilities.cli": "cli",
    "plugins.NativeMixedPrecisionPlugin": "plugins.MixedPrecision",
    **{f"utilities.distributed.{name}": f"utilities.rank_zero.{name}" for name in _RANK_ZERO},
    **{
        f"plugins.{path}{name}Plugin": f"strategies.{name}Strategy"
        for name, module in (("DDP", "ddp"), ("DeepSpeed", "deepspeed"), ("SingleDevice", "single_device"))
        for path in ("", "training_type.", f"training_type.{module}.")
    },
    "plugins.ddp_plugin.DDPPlugin": "strategies.DDPStrategy",
}
_IN_FABRIC = {
    "utilities.cloud_io.get_filesystem": "utilities.cloud_io.get_filesystem",
    "utilities.cloud_io.load": "utilities.cloud_io._load",
    "utilities.cloud_io.atomic_save": "utilities.cloud_io._atomic_save",
    "utilities.seed.reset_seed": "utilities.seed.reset_seed",
    "utilities.seed.pl_worker_init_function": "utilities.seed.pl_worker_init_function",
}
_TEST_TUBE = tuple(f"{_PL}.{path}.TestTubeLogger" for path in ("loggers", "loggers.test_tube", "logging"))
_ONLY_TEST_TUBE = dict.fromkeys(("description", "debug", "create_git_tag"), Becomes(""))
_ADVICE = {
    "loggers.LoggerCollection": "Give the Trainer a list of loggers, and read them from `trainer.loggers`.",
    "callbacks.GPUStatsMonitor": "Use DeviceStatsMonitor, which logs other keys.",
    "plugins.DDPSpawnPlugin": "Use strategy=DDPStrategy(start_method='spawn').",
    "plugins.DDPShardedPlugin": "Use strategy='fsdp'.",
    "core.decorators.auto_move_data": "Move the inputs with `.to(self.device)`.",
    "TrainResult": "Return the loss, and record values with self.log.",
    "EvalResult": "Record values with self.log, and name one as the `monitor` of ModelCheckpoint.",
}
_OLD_BARS = (f"{_PL}.callbacks.ProgressBar", f"{_PL}.callbacks.progress.ProgressBar")


class LightningNames(LibraryNames):
    """Take Lightning's functions, callbacks, loggers and plugins from their new places.

    The plugins that spread the training are strategies now. `ProgressBar` was the bar that tqdm draws, and is today
    the base class, which draws nothing.
    """

    name = "lightning-names"
    change = "lightning-names-moved"
    kinds = (n.String,)
    example_era = ((1, 8), (3, 8))
    before = "from pytorch_lightning.utilities.seed import seed_everything\nseed_everything(0)"
    after = "from pytorch_lightning import seed_everything\nseed_everything(0)"
    rows = {
        **{f"{_PL}.{old}": Move(f"{_PL}.{new}") for old, new in _MOVED.items()},
        **{f"{_PL}.{old}": Move(f"lightning_fabric.{new}") for old, new in _IN_FABRIC.items()},
        **{f"{_PL}.{old}": Advice(text) for old, text in _ADVICE.items()},
        **dict.fromkeys(_OLD_BARS, Move(f"{_PL}.callbacks.TQDMProgressBar")),
        **dict.fromkeys(_TEST_TUBE, Move(f"{_PL}.loggers.TensorBoardLogger")),
        f"{_PL}.data_loader": Advice("Remove the decorator."),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        if isinstance(node, n.String):
            return self._in_string(node, context) if node.text.startswith(f"{_PL}.", 1) else None
        name, call = context.name(node), call_of(node)
        if name in _OLD_BARS and not context.predates("lightning-progress-bar").surely:
            return None
        found = proposals(super().transform(node, context))
        if call and name in _TEST_TUBE and self.applies(context):
            found += port_arguments(call, _ONLY_TEST_TUBE, context)
            found.append(note("TensorBoardLogger writes no metrics.csv. Add a CSVLogger if you read that file."))
        return found

    def _in_string(self, text: n.String, context: Context) -> Outcome:
        """As in a configuration that names the class to make."""
        row = self.rows.get(str(text.value))
        if not isinstance(row, Move) or text.value in _OLD_BARS or not self.applies(context):
            return None
        return fixed(f"The class is now {row.to}.", context.edit.splice(text, text.start + 1, text.end - 1, row.to))

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        if name == f"{_PL}.data_loader" and isinstance(node.parent, n.FunctionDef) and not call_of(node):
            end = node.file.next_line_start(node.end)
            end += len(node.file.indent_at(end))
            return fixed("Lightning keeps the loader itself.", context.edit.splice(node, node.start - 1, end, ""))
        if isinstance(row, Advice) and is_guarded(node, context):
            return None
        return super().use(node, name, row, context)
