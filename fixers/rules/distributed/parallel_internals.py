from fixers.context import Context
from fixers.edits.splicing import alone_on_its_lines
from fixers.findings import fixed, note, todo
from fixers.queries.purity import is_dotted_name
from fixers.queries.uses import call_of
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

_PARALLEL = "torch.nn.DistributedDataParallel"
_ONE_DEVICE = "A process now drives one device. Start one for each GPU, with torchrun, and call self.module directly."
_GONE = {
    "_sync_params": "Call _sync_buffers() where will_sync_module_buffers() is true.",
    "_sync_params_and_buffers": "Broadcast each parameter and buffer with torch.distributed.broadcast.",
    "_use_replicated_tensor_module": "It was off by default, so use self.module.",
    "_module_copies": _ONE_DEVICE,
    "parallel_apply": _ONE_DEVICE,
}
_SYNCHRONISED = "if $net.broadcast_buffers and $net.modules_buffers:\n    $net._sync_buffers()"


class ParallelInternals(Rule):
    """Port code that relies on how `DistributedDataParallel` used to work inside.

    One process could drive several GPUs, and the class had private methods for that. Subclasses that copy its old
    `forward` call them.
    """

    name = "parallel-internals"
    calls = (_PARALLEL, "torch.nn.parallel._functions._get_stream")
    labels = tuple((n.Attribute, name) for name in (*_GONE, "_specify_ddp_gpu_num"))
    example_era = ((1, 4), (3, 7))
    before = "norm = nn.SyncBatchNorm(4)\nnorm._specify_ddp_gpu_num(1)"
    after = "norm = nn.SyncBatchNorm(4)"

    def transform(self, node: n.Call | n.Attribute, context: Context) -> Outcome:
        if isinstance(node, n.Call):
            return _constructor(node, context) if context.name(node.func) == _PARALLEL else _stream(node, context)
        owner, call = node.value, call_of(node)
        if is_stored(node) or context.facts.defines(owner, node.label):
            return None
        alone = call.parent if call and isinstance(call.parent, n.ExprStatement) else None
        if node.label not in _GONE:
            message = "A synchronised batch norm no longer needs to be told that a process has one GPU."
            return fixed(message, context.edit.delete(alone)) if alone else todo(f"{message} Remove this.")
        if not context.facts.is_a(owner, _PARALLEL):
            return None
        if node.label == "_sync_params" and alone and alone_on_its_lines([alone]) and is_dotted_name(owner):
            return fixed("Only buffers are broadcast now.", context.edit.replace(alone, _SYNCHRONISED, net=owner))
        return todo(f"DistributedDataParallel has no {node.label} now. {_GONE[node.label]}")


def _constructor(call: n.Call, context: Context) -> Outcome:
    devices = call.arg(1, "device_ids")
    several = isinstance(devices, n.List | n.Tuple) and len(devices.children) > 1
    if devices and (several or any(context.name(it.func) == "builtins.range" for it in devices.find(n.Call))):
        return todo("device_ids may now name one device only. Start a process for each GPU, with torchrun.")
    if not devices and not call.starred and context.predates("parallel-one-device").surely:
        return note("On GPUs, this spread each batch over all that the process sees. It now uses the module's one.")
    return None


def _stream(call: n.Call, context: Context) -> Outcome:
    index = call.arg(0, "device")
    if not index or not context.target_has("stream-takes-device") or not context.before("stream-takes-device"):
        return None
    either = "torch.device('cpu') if $it == -1 else torch.device('cuda', $it)"
    if is_dotted_name(index) or isinstance(index, n.Number):
        return fixed("_get_stream takes a device, not its index.", context.edit.wrap(index, either))
    return todo("_get_stream takes a device, not its index. Pass torch.device('cuda', index).")
