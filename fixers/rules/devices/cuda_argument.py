from collections.abc import Iterator

from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed
from fixers.queries.devices.copies import would_share
from fixers.queries.devices.guards import AVAILABLE, gpu_test, is_gpu_only, is_guarded
from fixers.queries.devices.places import FACTORIES, gpu_index
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_PARALLEL = "torch.nn.DistributedDataParallel"
_START = "torch.distributed.init_process_group"


class CudaArgument(Rule):
    """Give an argument that means a GPU another value where there is none.

    These are an index as in `.to(rank)`, a CUDA type by name, the NCCL backend and `device_ids`. With a GPU nothing
    changes.
    """

    name = "cuda-argument"
    calls = (_START, _PARALLEL, "torch.device", "torch.cuda.device", "torch.empty", *FACTORIES)
    methods = ("to", "type")
    example_era = ((1, 4), (3, 6))
    before = "torch.distributed.init_process_group('nccl')"
    after = "torch.distributed.init_process_group('nccl' if torch.cuda.is_available() else 'gloo')"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        edits = list(_edits(call, context))
        return fixed("Use the GPU if there is one.", edits) if edits and is_gpu_only(call, context) else None


def _edits(call: n.Call, context: Context) -> Iterator[Edit]:
    def either(value: Node, on_cpu: str) -> Edit:
        test = AVAILABLE if call.contains(value) else gpu_test(value, context)
        return context.edit.wrap(value, f"$it if {test} else {on_cpu}")

    name = context.name(call.func)
    if name == "torch.cuda.device":
        yield from (either(index, "-1") for index in call.args)  # a negative index selects nothing
    elif name == _PARALLEL:
        given = call.arg(1, "device_ids"), call.arg(2, "output_device")
        if isinstance(given[0], n.List) and len(given[0].children) == 1:
            yield from (either(value, "None") for value in given if value and value.text != "None")
    elif name == _START:
        backend = call.arg(0, "backend")
        sources = {backend, *context.facts.origins(backend)} if backend else ()
        yield from (either(it, "'gloo'") for it in sources if _names_nccl(it, context))
    elif name == "torch.device":
        yield from (either(it, "'cpu'") for it in call.args if len(call.arguments) == 1 and context.value(it).is_int)
    elif call.method == "type":
        names = [it for kind in call.args for it in {kind, *context.facts.origins(kind)} if _names_cuda_type(it)]
        if names and not would_share(call, context):
            yield from (either(it, it.text.replace(".cuda", "")) for it in names)
    elif (index := gpu_index(call, context)) and not (call.method == "to" and would_share(call, context)):
        asked = context.tensor_call(index) if isinstance(index, n.Call) and index.method == "get_device" else None
        yield context.edit.replace(index, "$x.device", x=asked.subject) if asked else either(index, "'cpu'")


def _names_nccl(node: Node, context: Context) -> bool:
    named = node.text[1:-1].lower() == "nccl" if isinstance(node, n.String) else node.text.endswith("Backend.NCCL")
    return named and not is_guarded(node, context)


def _names_cuda_type(node: Node) -> bool:
    return isinstance(node, n.String) and node.text[1:].startswith("torch.cuda.") and not is_guarded(node)
