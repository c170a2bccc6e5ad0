from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome, Rule
from fixers.rules.nn.superseded_function import spelt_out
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_F = "torch.nn.functional."


class Upsample(Rule):
    """Replace `F.upsample` and its variants by `F.interpolate`.

    They warn. `upsample_bilinear` aligned the corners, which `interpolate` does only when asked.
    """

    name = "upsample"
    references = (f"{_F}upsample", f"{_F}upsample_nearest", f"{_F}upsample_bilinear")
    run_order = 4
    before = "y = F.upsample_bilinear(x, size=8)"
    after = "y = F.interpolate(x, size=8, mode='bilinear', align_corners=True)"

    def transform(self, node: Node, context: Context) -> Outcome:
        name, call = context.name(node), node.parent
        if isinstance(node, n.Alias) or not name or not spelt_out(node, name, context):
            return None
        edits = [context.edit.retarget(node, f"{_F}interpolate")]
        if name.endswith("bilinear"):
            if not isinstance(call, n.Call):
                template = "functools.partial(torch.nn.functional.interpolate, mode='bilinear', align_corners=True)"
                edits = [context.edit.replace(node, template)]
            elif call.argument(None, "mode"):
                return todo("upsample_bilinear takes no mode. Call F.interpolate.")
            else:
                edits.append(context.edit.add_argument(call, "mode='bilinear', align_corners=True"))
        return fixed("Use F.interpolate.", edits)
