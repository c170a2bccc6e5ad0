from collections.abc import Generator, Iterator

from fixers.bases.table import Advice
from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries.library import is_guarded
from fixers.queries.lightning import TRAINERS, is_from_arguments, is_upgraded
from fixers.queries.origins import verbatim
from fixers.queries.purity import is_lookup
from fixers.queries.uses import method_on
from fixers.rewrites.definitions import use_helper
from fixers.rewrites.lightning import trainer_options
from fixers.rewrites.lightning.trainer_hardware import hardware, is_ambiguous, plugin_rows, strategy_rows
from fixers.rewrites.rows import Becomes, port_arguments, written_out
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_OFF = {"False": "", "None": "", "0": ""}
_RENAMED = """replace_sampler_ddp:use_distributed_sampler num_processes:devices default_save_path:default_root_dir
    max_nb_epochs:max_epochs min_nb_epochs:min_epochs nb_sanity_val_steps:num_sanity_val_steps nb_gpu_nodes:num_nodes
    gradient_clip:gradient_clip_val row_log_interval:log_every_n_steps show_progress_bar:enable_progress_bar
    train_percent_check:limit_train_batches val_percent_check:limit_val_batches test_percent_check:limit_test_batches
    overfit_pct:overfit_batches"""
_IDLE = """flush_logs_every_n_steps log_save_interval process_position log_gpu_memory auto_select_gpus amp_level
    move_metrics_to_cpu enable_pl_optimizer"""
_ADVICE = {
    "auto_lr_find": "Call Tuner(trainer).lr_find(model) in place of trainer.tune.",
    "auto_scale_batch_size": "Call Tuner(trainer).scale_batch_size(model) in place of trainer.tune.",
    "stochastic_weight_avg": "Add the callback StochasticWeightAveraging, with the learning rate as `swa_lrs`.",
    "terminate_on_nan": "Use detect_anomaly=True, which is slow, or EarlyStopping(check_finite=True).",
    "truncated_bptt_steps": "Split the batch in training_step, under manual optimization.",
    "weights_save_path": "Give it to ModelCheckpoint as `dirpath`.",
    "tpu_cores": "Give accelerator='tpu' and devices=.",
}
_ROWS = {
    **{pair.split(":")[0]: Becomes(f"{pair.split(':')[1]}=$it") for pair in _RENAMED.split()},
    **dict.fromkeys(_IDLE.split(), Becomes("")),
    **{name: Becomes(Advice(text), _OFF) for name, text in _ADVICE.items()},
    "track_grad_norm": Becomes(Advice("Log utilities.grad_norm in on_before_optimizer_step."), {"-1": ""}),
    "amp_backend": Becomes(Advice("Use precision='16-mixed', which is torch's own."), {"'native'": ""}),
    "use_amp": Becomes("precision='16-mixed' if $it else 32", {"True": "precision='16-mixed'", **_OFF}),
    "prepare_data_per_node": Becomes(Advice("Set it as an attribute of the data module."), {"True": ""}),
    "automatic_optimization": Becomes(Advice("Set it as an attribute of the module."), {"True": ""}),
    "multiple_trainloader_mode": Becomes(Advice("Return a CombinedLoader with this mode."), {"'max_size_cycle'": ""}),
    "reload_dataloaders_every_epoch": Becomes("reload_dataloaders_every_n_epochs=int($it)", _OFF),
    "progress_bar_refresh_rate": Becomes(
        "enable_progress_bar=$it != 0", {"0": "enable_progress_bar=False", "None": "", "1": ""}
    ),
    "weights_summary": Becomes(
        "enable_model_summary=$it is not None", {"None": "enable_model_summary=False", "'top'": "", "'full'": ""}
    ),
    "checkpoint_callback": Becomes(
        Advice("Put a ModelCheckpoint in `callbacks`, or give a bool as `enable_checkpointing`."),
        {"True": "", "None": "", "False": "enable_checkpointing=False"},
    ),
    "early_stop_callback": Becomes(Advice("Put an EarlyStopping in `callbacks`."), _OFF),
    "max_steps": Becomes(None, {"None": ""}),
}
_WHERE_OLD = {"precision": Becomes(None, {"16": "precision='16-mixed'", "'bf16'": "precision='bf16-mixed'"})}
_GONE = {*_ROWS, *trainer_options.TRANSLATED} - {"max_steps"}


class LightningTrainer(Rule):
    """Give Lightning's Trainer the arguments that it takes today.

    `gpus` is now `accelerator` and `devices`, callbacks go in `callbacks`, and `fit` is told what to resume from.
    Where the options come from a parser or a configuration, the file gets a function that adds them to the parser, and
    one that translates them when the program runs.
    """

    name = "lightning-trainer"
    calls = (
        *TRAINERS,
        "hydra.utils.instantiate",
        *(f"{name}.{method}" for name in TRAINERS for method in ("add_argparse_args", "from_argparse_args")),
    )
    example_era = ((1, 8), (3, 8))
    before = "import pytorch_lightning as pl\ntrainer = pl.Trainer(gpus=2, progress_bar_refresh_rate=0)"
    after = (
        "import pytorch_lightning as pl\ntrainer = pl.Trainer(accelerator='gpu', devices=2, enable_progress_bar=False)"
    )

    def transform(self, call: n.Call, context: Context) -> Iterator[Proposal]:
        if not is_upgraded(context) or is_guarded(call, context, frozenset({"TypeError"})):
            return
        if context.name(call.func) == "hydra.utils.instantiate":
            yield from _from_configuration(call, context)
            return
        if call.method == "add_argparse_args":
            helper = use_helper(trainer_options.add_arguments(context), call.func, context)
            yield fixed("The Trainer no longer adds its options to a parser, so a function here does.", helper)
            return
        hidden = [key for it in call.arguments if it.label == "**" for key in _keys(it.value, context)]
        old = context.predates("lightning-trainer-arguments").surely
        old |= any(key in _GONE for key in (*hidden, *(it.label for it in call.arguments)))
        merged, rows = list(_into_callbacks(call, context)), _ROWS | (_WHERE_OLD if old else {})
        yield from (proposal for _, proposal in merged)
        rows = {name: row for name, row in rows.items() if not any(name in names for names, _ in merged)}
        open_ended = old and any(key in (None, *_GONE) for key in hidden) or is_ambiguous(call, context)
        rows |= plugin_rows(call, context)
        if is_from_arguments(call, context) or open_ended:
            yield from _at_run_time(call, context)
            rows = {name: row for name, row in rows.items() if name not in trainer_options.TRANSLATED}
        else:
            yield from hardware(call, context)
            rows |= strategy_rows(call, old, context) | (yield from _resume(call, context))
            if old and not call.starred and not any(call.argument(None, it) for it in ("gpus", "accelerator")):
                yield note("This Trainer ran on the CPU. It now takes every GPU, unless given accelerator='cpu'.")
        yield from port_arguments(call, rows, context)
        if isinstance(schedule := call.arg(None, "accumulate_grad_batches"), n.Dict):
            yield todo("Give this schedule to the callback GradientAccumulationScheduler.", at=schedule)


def _keys(options: Node, context: Context) -> Iterator[str | None]:
    """The keys that a dict is written with, and None if it may have others."""
    for origin in context.facts.origins(options) or [options]:
        if isinstance(origin, n.Dict):
            keys = (
                it.key.value if isinstance(it, n.Pair) and isinstance(it.key, n.String) else None
                for it in origin.children
            )
            yield from (key if isinstance(key, str) else None for key in keys)
        elif isinstance(origin, n.Call) and context.name(origin.func) == "builtins.dict":
            yield from (it.label if it.label.isidentifier() else None for it in origin.arguments)
        else:
            yield None
        for use in context.facts.uses(origin):
            if isinstance(use.parent, n.Subscript | n.Attribute):
                key = context.value(use.parent.index).const if isinstance(use.parent, n.Subscript) else None
                yield key if isinstance(key, str) else None


def _from_configuration(call: n.Call, context: Context) -> Iterator[Proposal]:
    if call.args and "trainer" in call.args[0].text.lower() and context.predates("lightning-trainer-arguments").surely:
        yield todo(
            "This Trainer's options stand in a configuration file, which was not read. Replace `gpus` by `accelerator` "
            "and `devices` there, and drop `weights_summary`, `progress_bar_refresh_rate` and `resume_from_checkpoint`."
        )


def _at_run_time(call: n.Call, context: Context) -> Iterator[Proposal]:
    root = "lightning.pytorch" if (context.name(call.func) or "").startswith("lightning.") else "pytorch_lightning"
    helper = use_helper(trainer_options.MAKE_TRAINER.replace("ROOT", root), call.func, context)
    yield fixed("These options are those of Lightning 1, so a function here translates them.", helper)
    if lost := list(trainer_options.lost_but_named(context)):
        message = f"The project also names {', '.join(lost)}, which the Trainer has lost. Keep that out of its options."
        yield todo(message, at=call.func)


def _into_callbacks(call: n.Call, context: Context) -> Iterator[tuple[list[str], Proposal]]:
    """The callbacks that had a parameter of their own."""
    edit, found = context.edit, []
    for argument in call.arguments:
        if argument.label in ("checkpoint_callback", "early_stop_callback") and _is_callback(argument.value, context):
            found.append((argument, edit.code(call, "$it", it=argument.value)))
    if not found:
        return
    (first, _), listed = found[0], call.argument(None, "callbacks")
    items = [verbatim(argument.value) if listed or argument is not first else code for argument, code in found]
    if listed and isinstance(listed.value, n.List):
        change = edit.replace(listed.value, "[$items]", items=[*listed.value.children, *items])
    elif listed:
        change = edit.replace(listed.value, "[*($old or []), $items]", old=listed.value, items=items)
    else:
        change = edit.replace(first, "callbacks=[$items]", items=items)
    dropped = edit.remove_items(call, [argument for argument, _ in found if listed or argument is not first])
    yield [argument.label for argument, _ in found], fixed("Callbacks now go in `callbacks`.", change, dropped)


def _is_callback(node: Node, context: Context) -> bool:
    return context.facts.is_a(node, "pytorch_lightning.callbacks.", "lightning.pytorch.callbacks.")


def _resume(call: n.Call, context: Context) -> Generator[Proposal, None, dict[str, Becomes]]:
    """Yields the move of `resume_from_checkpoint` to each `fit`, or returns the row that it needs instead."""
    argument = call.argument(None, "resume_from_checkpoint")
    if not argument:
        return {}
    uses = list(context.facts.uses(call))
    fits = [fit for use in uses if (fit := method_on(use)) and fit.method == "fit"]
    path = argument.value
    names = {name.label for name in path.find(n.Name)}
    scope = call.enclosing(n.FunctionDef, n.Module)
    near = scope is not None and all(fit.enclosing(n.FunctionDef, n.Module) is scope for fit in fits)
    written = (it for it in (scope or call).walk() if is_stored(it) and it.start > call.end)
    stable = not any(it.text in (path.text, *names) for it in written)
    plain = (
        written_out(path, context) not in (None, "None") or is_lookup(path) and path.text != "None" and near and stable
    )
    if not (plain and fits) or any(fit.starred or fit.argument(4, "ckpt_path") for fit in fits):
        return {argument.label: Becomes(Advice("Give it to trainer.fit as `ckpt_path`."), {"None": ""})}
    added = [context.edit.add_argument(fit, "ckpt_path=$path", path=verbatim(path)) for fit in fits]
    yield fixed(
        "The checkpoint to resume from is now given to fit.", context.edit.remove_items(call, [argument]), added
    )
    return {}
