from fixers.bases.table import Expression, Move, Row, TableRule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.uses import call_of
from fixers.rule import Outcome
from fixers.syntax.base import Node

_F = "torch.nn.functional."
_BILINEAR = "mode='bilinear', align_corners=True"


class Upsample(TableRule):
    """Replace `F.upsample` and its variants by `F.interpolate`.

    They warn. `upsample_bilinear` aligned the corners, which `interpolate` does only when asked.
    """

    name = "upsample"
    run_order = 4
    before = "y = F.upsample_bilinear(x, size=8)"
    after = "y = F.interpolate(x, size=8, mode='bilinear', align_corners=True)"
    rows = {
        f"{_F}upsample": Move(f"{_F}interpolate"),
        f"{_F}upsample_nearest": Move(f"{_F}interpolate"),
        f"{_F}upsample_bilinear": Expression(f"functools.partial({_F}interpolate, {_BILINEAR})"),
    }

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        if isinstance(row, Move) or not (call := call_of(node)):
            return super().use(node, name, row, context)
        if call.argument(None, "mode"):
            return todo("upsample_bilinear takes no mode. Call F.interpolate.")
        edits = context.edit.retarget(node, f"{_F}interpolate"), context.edit.add_argument(call, _BILINEAR)
        return fixed("Use F.interpolate.", edits)
