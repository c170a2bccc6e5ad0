from collections.abc import Iterator

from fixers.bases.library import LibraryNames, proposals
from fixers.bases.table import Advice, Inline, Move, Row
from fixers.context import Context
from fixers.edits.model import DropImport
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries import bindings
from fixers.queries.library import is_outside
from fixers.queries.uses import call_of
from fixers.rewrites import mixed_precision
from fixers.rewrites.rows import Becomes, port_arguments
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_DDP = ("apex.parallel.DistributedDataParallel", "apex.parallel.distributed.DistributedDataParallel")
_ADAM = ("apex.optimizers.FusedAdam", "apex.optimizers.fused_adam.FusedAdam")
_STATE = "apex.amp._amp_state"
_IDLE = (
    "message_size shared_param allreduce_trigger_params retain_allreduce_buffers num_allreduce_streams set_grad_none"
)
_ARGUMENTS = {
    **dict.fromkeys([*_IDLE.split(), "channel_last", "materialize_master_grads", "memory_efficient"], Becomes("")),
    "gradient_predivide_factor": Becomes(""),
    "delay_allreduce": Becomes("find_unused_parameters=$it"),
    "adam_w_mode": Becomes(Advice("Use torch.optim.Adam where this is false."), {"True": ""}),
    "bias_correction": Becomes(Advice("torch always corrects the bias."), {"True": ""}),
    **dict.fromkeys(
        ("max_grad_norm", "eps_inside_sqrt", "wd_after_momentum", "fuse_relu"),
        Becomes(Advice("torch has no such option."), {"False": ""}),
    ),
}


class ApexNames(LibraryNames):
    """Replace Apex by torch: its mixed precision, its distributed training, and its fused layers and optimizers.

    Apex has to be compiled, and has dropped `amp` and `parallel`. `amp.initialize` and `amp.scale_loss` become two
    small functions on `torch.autocast` and `GradScaler`, so clipping, accumulation and steps stay where they are. Every
    level but O0 then works like O1, with float32 weights. An import that the code can do without is left alone.
    """

    name = "apex-names"
    example_era = ((1, 4), (3, 7))
    before = "from apex.normalization import FusedLayerNorm\nnorm = FusedLayerNorm(64)"
    after = "from torch.nn import LayerNorm\nnorm = LayerNorm(64)"
    helpers = {"apex.amp.initialize": mixed_precision.INITIALIZE, "apex.amp.scale_loss": mixed_precision.SCALE_LOSS}
    rows = {
        "apex": Advice("Only a build from source has what is left of Apex; see whether torch has the same."),
        "apex.amp": Advice("Use torch.autocast, and torch.amp.custom_fwd for a function that needs one type."),
        "apex.amp.master_params": Inline(
            "optimizer", "[p for group in $optimizer.param_groups for p in group['params']]"
        ),
        "apex.amp.disable_casts": Inline("", "torch.autocast('cuda', enabled=False)"),
        _STATE: Inline("", ""),
        "apex.amp.state_dict": Inline("", "{}"),
        "apex.amp.load_state_dict": Inline("state_dict", "None"),
        "apex.fp16_utils": Advice("Keep the weights in float32, and use torch.autocast and torch.amp.GradScaler."),
        **dict.fromkeys(_DDP, Move("torch.nn.parallel.DistributedDataParallel")),
        "apex.parallel.SyncBatchNorm": Move("torch.nn.SyncBatchNorm"),
        "apex.parallel.convert_syncbn_model": Inline(
            "module", "torch.nn.SyncBatchNorm.convert_sync_batchnorm($module)"
        ),
        "apex.normalization.FusedLayerNorm": Move("torch.nn.LayerNorm"),
        "apex.normalization.fused_layer_norm.FusedLayerNorm": Move("torch.nn.LayerNorm"),
        **dict.fromkeys(_ADAM, Move("torch.optim.AdamW")),
        "apex.optimizers.FusedSGD": Move("torch.optim.SGD"),
        "apex.optimizers.FusedLAMB": Advice("torch has no LAMB; timm.optim.Lamb follows this one."),
    }

    def applies(self, context: Context) -> bool:
        return is_outside("apex", context) and context.predates("apex-parts-in-torch").maybe

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        name, call = context.name(node) or "", call_of(node)
        whole = name if isinstance(node, n.Alias) else context.name(bindings.dotted(node, context)[-1]) or ""
        if not self.applies(context):
            return
        if _is_optional(node, context):
            test = node.parent if isinstance(node.parent, n.Compare) and node.parent.label == "is not" else None
            if test and test.parent and test.parent.label == "assert":
                yield todo("This stops the program without Apex. Use torch.autocast, or switch mixed precision off.")
            return
        if not whole.startswith(("apex.amp", "apex.parallel")) and not context.predates("apex-parts-in-torch").surely:
            return
        moved = super().transform(node, context)
        attempt = node.enclosing(n.Try)
        dropped = isinstance(moved, Proposal) and [type(edit) for edit in moved.edits] == [DropImport]
        if dropped and attempt and _only_imports(attempt, node):
            moved = fixed("Apex is no longer needed here.", context.edit.delete(attempt))
        yield from proposals(moved)
        if call and isinstance(self.rows.get(name), Move):
            yield from port_arguments(call, _ARGUMENTS, context)
        if call and name in _ADAM and not call.argument(None, "weight_decay"):
            if call.starred or len(call.args) > 2:
                yield todo(
                    "FusedAdam had other parameters, and no weight decay by default. Check these against AdamW's."
                )
            else:
                yield fixed(
                    "FusedAdam had no weight decay by default.", context.edit.add_argument(call, "weight_decay=0.0")
                )
        if call and name in _DDP:
            yield fixed("Apex left the buffers alone.", context.edit.add_argument(call, "broadcast_buffers=False"))

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        call = call_of(node)
        if name == "apex.amp.load_state_dict" and call and isinstance(call.parent, n.ExprStatement):
            return fixed(
                "The scale of the loss finds its level again in a few steps.", context.edit.delete(call.parent)
            )
        statement = node.enclosing(n.Statement)
        if name == _STATE and isinstance(statement, n.Assign) and statement.targets[0].label == "_loss_scale":
            return fixed("The scale of the loss finds its level in a few steps.", context.edit.delete(statement))
        if name == _STATE:
            return todo("Apex's state is gone. Each optimizer now has a GradScaler, as `scaler`.")
        done = super().use(node, name, row, context)
        if name == "apex.amp.initialize" and isinstance(done, Proposal):
            return [done, note("Autocast now covers the calls of these models, and no code outside them.")]
        return done


def _is_optional(node: Node, context: Context) -> bool:
    while isinstance(node, n.Attribute):
        node = node.value
    aliases = [node] if isinstance(node, n.Alias) else bindings.binders(node, context)
    return any(isinstance(alias, n.Alias) and bindings.is_fallback(alias) for alias in aliases)


def _only_imports(attempt: n.Try, alias: Node) -> bool:
    """A `try` that is there to tell people to install Apex."""
    alone = list(attempt.body.find(n.Alias)) == [alias] and len(attempt.body.statements) == 1
    return alone and not attempt.orelse and not attempt.final
