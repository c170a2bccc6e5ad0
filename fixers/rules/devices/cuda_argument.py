from collections.abc import Iterator

from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.copies import would_share
from fixers.queries.devices.guards import AVAILABLE, is_gpu_only, is_optional
from fixers.queries.devices.places import gpu_index
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_PARALLEL = "torch.nn.DistributedDataParallel"


class CudaArgument(Rule):
    """Give an argument that means a GPU another value where there is none.

    These are an index in `.to(rank)`, a CUDA type by name and, in a program that always runs distributed, the NCCL
    backend and `device_ids`. With a GPU nothing changes.
    """

    name = "cuda-argument"
    calls = ("torch.distributed.init_process_group", _PARALLEL)
    methods = ("to", "type")
    example_era = ((1, 4), (3, 6))
    before = "torch.distributed.init_process_group('nccl')"
    after = "torch.distributed.init_process_group('nccl' if torch.cuda.is_available() else 'gloo')"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        twins = list(_twins(call, context))
        if not twins or not is_gpu_only(call, context):
            return None
        edits = [context.edit.wrap(value, f"$it if {AVAILABLE} else {twin}") for value, twin in twins]
        return fixed("Use the GPU if there is one.", edits)


def _twins(call: n.Call, context: Context) -> Iterator[tuple[Node, str]]:
    """Each such argument, with what stands for it on the CPU."""
    if call.method == "to":
        if (index := gpu_index(call, context)) and not would_share(call, context):
            yield index, "'cpu'"
    elif call.method == "type":
        kind = call.arg(0, "dtype")
        if isinstance(kind, n.String) and kind.text[1:].startswith("torch.cuda.") and not would_share(call, context):
            yield kind, kind.text.replace(".cuda", "")
    elif is_optional(call):
        return
    elif context.name(call.func) == _PARALLEL:
        given = call.arg(1, "device_ids"), call.arg(2, "output_device")
        if isinstance(given[0], n.List) and len(given[0].children) == 1:
            yield from ((value, "None") for value in given if value and value.text != "None")
    elif isinstance(backend := call.arg(0, "backend"), n.String) and backend.text[1:-1].lower() == "nccl":
        yield backend, "'gloo'"
