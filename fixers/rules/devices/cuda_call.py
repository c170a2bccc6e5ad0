from fixers.analysis.values import Object
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.devices.guards import is_gpu_only, picks_gpu
from fixers.queries.devices.places import (
    device_at_hand,
    is_changed,
    is_cuda_call,
    is_made_here,
    is_on_cpu,
    moved,
    names_no_gpu,
)
from fixers.rewrites.device_variable import any_gpu
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class CudaCall(Rule):
    """Replace an unguarded `.cuda()` by `.to(device)`.

    The program then uses the GPU where there is one, as before, and runs on the CPU where there is none. A tensor made
    inside `forward` follows the module instead. A call that names a particular GPU is only noted.
    """

    name = "cuda-call"
    methods = ("cuda",)
    run_order = 7
    before = "model = nn.Linear(4, 2).cuda()"
    after = "device = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\nmodel = nn.Linear(4, 2).to(device)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if not is_cuda_call(call, context) or not is_gpu_only(call, context):
            return None
        edit, source, gpu = context.edit, call.func.children[0], call.arg(0, "device")
        shared = _would_share(call, source, context)
        if shared and not is_on_cpu(source, context):
            return note("This needs a GPU. On the CPU, `.to(device)` would not copy a tensor that is changed later.")
        copy = [edit.add_argument(call, "copy=True")] if shared and call.arguments else []
        if gpu and context.value(gpu).every(lambda atom: type(atom) is Object and atom.name.startswith("torch.device")):
            return fixed("Move to the device, whichever it is.", edit.rename(call.func, "to"), copy)
        first_gpu = gpu and gpu.text == "0" and len(call.arguments) == 1 and not picks_gpu(context)
        if not names_no_gpu(call) and not first_gpu:
            return note("This needs a particular GPU. To run anywhere, choose a `torch.device` and call `.to(device)`.")
        if not call.arguments and is_made_here(source, context) and (near := device_at_hand(call, context)):
            return fixed("Follow the module's device.", moved(call, near, context))
        device = any_gpu(call, context)
        if gpu:
            edits = [edit.rename(call.func, "to"), edit.replace(gpu, device.code)]
        else:
            edits = moved(call, device.code, context)
        if shared and not call.arguments:
            copy = [edit.splice(call, call.end - 1, call.end - 1, ", copy=True")]
        return fixed("Use the GPU if there is one.", edits, copy, device.edits)


def _would_share(call: n.Call, source: Node, context: Context) -> bool:
    """A move to the GPU copies; a move from the CPU to the CPU gives the same tensor, so writes would reach both."""
    value = context.value(source)
    if not (value.tensors or value.unknown) or is_made_here(source, context) or isinstance(source, n.BinOp):
        return False
    if isinstance(call.parent, n.ExprStatement) or (isinstance(source, n.Call) and source.method == "clone"):
        return False
    later = (is_changed(maker, context) for maker in context.facts.origins(source))
    rebound = isinstance(call.parent, n.Assign) and call.parent.targets[0].text == source.text
    if rebound and all(is_made_here(maker, context) for maker in context.facts.origins(source) or [source]):
        return False
    return is_changed(call, context) or (not rebound and any(later))
