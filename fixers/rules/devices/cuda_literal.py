import re

from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.guards import AVAILABLE, is_gpu_only, may_ask_early, picks_gpu
from fixers.queries.devices.places import is_changed, is_made_here
from fixers.queries.uses import call_taking, passed_to
from fixers.rewrites.device_variable import EITHER, any_gpu
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_GPU = re.compile(r"""(['"])cuda(:\d+)?\1""")


class CudaLiteral(Rule):
    """Fall back to the CPU where a device is fixed as `'cuda'` or `'cuda:0'`.

    With a GPU nothing changes. The default of a command-line option is left alone: the user can already change it.
    """

    name = "cuda-literal"
    kinds = (n.String,)
    example_era = ((1, 4), (3, 6))
    before = "device = torch.device('cuda:0')"
    after = "device = torch.device('cuda:0' if torch.cuda.is_available() else 'cpu')"

    def transform(self, literal: n.String, context: Context) -> Outcome:
        if not _GPU.fullmatch(literal.text) or not is_gpu_only(literal, context):
            return None
        message = "Use the GPU if there is one."
        either = context.edit.wrap(literal, f"$it if {AVAILABLE} else 'cpu'")
        call = call_taking(literal)
        named = call if call and passed_to(literal, context) == "torch.device" and len(call.arguments) == 1 else literal
        if _is_sole_definition(named, context):
            return fixed(message, either) if may_ask_early(literal.file.path, literal.start, context) else None
        if not _is_destination(named, context):
            return None
        usual = literal.value == "cuda" or (literal.value == "cuda:0" and not picks_gpu(context))
        device = any_gpu(literal, context)
        if not usual or device.code == EITHER:
            return fixed(message, either)
        return fixed(message, context.edit.replace(named, device.code), device.edits)


def _is_sole_definition(value: Node, context: Context) -> bool:
    """`device = ...`, unless the file assigns it again or compares it, and so makes its own choice."""
    target = value.parent.targets[0] if isinstance(value.parent, n.Assign) else None
    if not isinstance(target, n.Name | n.Attribute):
        return False
    if sum(it.text == target.text and is_stored(it) for it in value.file.of(type(target))) > 1:
        return False
    uses = list(context.facts.uses(value))
    if any(isinstance(use.parent, n.Compare | n.BinOp) for use in uses):
        return False
    return isinstance(value, n.Call) or any(
        _is_destination(use, context) or passed_to(use, context) == "torch.device" for use in uses
    )


def _is_destination(value: Node, context: Context) -> bool:
    call, keyword = call_taking(value), value.parent.label if value.parent else ""
    if call is None:
        return False
    if call.method == "to" and call.receiver and keyword in ("", "device"):
        copies = is_changed(call, context) and not is_made_here(call.receiver, context)
        return not context.facts.defines(call.receiver, "to") and not copies
    module = passed_to(value, context).rpartition(".")[0]
    return module == "torch" and keyword in ("device", "map_location")
