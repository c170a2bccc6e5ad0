from fixers.analysis.values import Object
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.edits.splicing import alone_on_its_lines
from fixers.findings import fixed
from fixers.queries.devices.copies import is_batch, would_share
from fixers.queries.devices.guards import AVAILABLE, is_gpu_only, picks_gpu
from fixers.queries.devices.places import (
    device_at_hand,
    is_cuda_call,
    is_made_here,
    is_on_cpu,
    moved,
    moves_to_gpu,
    names_no_gpu,
)
from fixers.rewrites.device_variable import any_gpu
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_MESSAGE = "Use the GPU if there is one."


class CudaCall(Rule):
    """Replace an unguarded `.cuda()` by `.to(device)`.

    The program then uses the GPU where there is one, as before, and runs on the CPU where there is none. A tensor made
    inside `forward` follows the module instead. A call that names a particular GPU is skipped where there is none.
    """

    name = "cuda-call"
    methods = ("cuda",)
    run_order = 7
    before = "model = nn.Linear(4, 2).cuda()"
    after = "device = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\nmodel = nn.Linear(4, 2).to(device)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if not moves_to_gpu(call, context) or not is_gpu_only(call, context):
            return None
        edit, source, gpu = context.edit, call.func.children[0], call.arg(0, "device")
        shared = would_share(call, context)
        if not is_cuda_call(call, context):
            return None if shared else fixed(_MESSAGE, _skipped(call, source, context))
        if shared and not is_on_cpu(source, context) and not is_batch(source, context):
            return None
        copy = [edit.add_argument(call, "copy=True")] if shared and call.arguments else []
        first_gpu = gpu and gpu.text == "0" and len(call.arguments) == 1 and not picks_gpu(context)
        if gpu and not first_gpu:
            if (edits := _destination(gpu, context)) is not None:
                return fixed(_MESSAGE, edit.rename(call.func, "to"), edits, copy)
            return None if shared else fixed(_MESSAGE, _skipped(call, source, context))
        if not gpu and not names_no_gpu(call):
            return None
        if not call.arguments and is_made_here(source, context) and (near := device_at_hand(call, context)):
            return fixed("Follow the module's device.", moved(call, near, context))
        device = any_gpu(call, context)
        if gpu:
            edits = [edit.rename(call.func, "to"), edit.replace(gpu, device.code)]
        else:
            edits = moved(call, device.code, context)
        if shared and not call.arguments:
            copy = [edit.splice(call, call.end - 1, call.end - 1, ", copy=True")]
        return fixed(_MESSAGE, edits, copy, device.edits)


def _destination(gpu: Node, context: Context) -> list[Edit] | None:
    """The edits after which `to` can take this argument of `cuda`. An index may be None, which `to` ignores."""
    if context.value(gpu).every(lambda atom: type(atom) is Object and atom.name.startswith("torch.device")):
        return []
    if isinstance(gpu, n.Call) and gpu.method == "get_device" and (asked := context.tensor_call(gpu)):
        return [context.edit.replace(gpu, "$x.device", x=asked.subject)]
    if isinstance(gpu, n.Number):
        return [context.edit.replace(gpu, f"'cuda:{gpu.value}' if {AVAILABLE} else 'cpu'")]
    return None


def _skipped(call: n.Call, source: Node, context: Context) -> Edit:
    statement = call.parent
    rebinds = isinstance(statement, n.Assign) and [target.text for target in statement.targets] == [source.text]
    if statement and (rebinds or isinstance(statement, n.ExprStatement)) and alone_on_its_lines([statement]):
        return context.edit.enclose([statement], f"if {AVAILABLE}:")
    return context.edit.wrap(call, f"$it if {AVAILABLE} else $source", source=source)
