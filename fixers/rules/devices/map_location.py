from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.guards import is_guarded, is_legacy, is_legacy_gpu_code
from fixers.queries.uses import call_taking
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class MapLocation(Rule):
    """Load weights through the CPU, so that a checkpoint from a GPU opens anywhere.

    `load_state_dict` copies each tensor to where the module is, so nothing else changes. A checkpoint that is used in
    any other way keeps the devices that it was saved with.
    """

    name = "map-location"
    calls = ("torch.load",)
    before = "weights = torch.load('net.pth', map_location=lambda storage, location: storage)"
    after = "weights = torch.load('net.pth', map_location='cpu')"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        where = call.arg(1, "map_location")
        if isinstance(where, n.Lambda) and is_legacy(context):
            names = [parameter.name for parameter in where.parameters.items]
            stays = len(names) == 2 and where.body.text == names[0]
            return fixed("Name the CPU.", context.edit.replace(where, "'cpu'")) if stays else None
        if where or call.starred or not is_legacy_gpu_code(context) or is_guarded(call):
            return None
        uses = list(context.facts.uses(call))
        if not uses or not all(_is_copied_in(use, context) for use in uses):
            return None
        return fixed("Open a GPU's checkpoint anywhere.", context.edit.add_argument(call, "map_location='cpu'"))


def _is_copied_in(use: Node, context: Context) -> bool:
    while isinstance(use.parent, n.Subscript) and use is use.parent.value:
        use = use.parent
    call = call_taking(use)
    if call is None or call.method != "load_state_dict" or call.receiver is None or call.argument(2, "assign"):
        return False
    facts = context.facts
    copies = facts.is_a(call.receiver, "torch.nn.", "torchvision.models.", "torch.optim.SGD", "torch.optim.Adam")
    return copies and not facts.defines(call.receiver, "load_state_dict")
