from fixers.analysis.values import Value
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.purity import can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_POSITIONS = {"torch.nn.functional.interpolate": 1, "torch.nn.functional.upsample": 1, "torch.nn.Upsample": 0}
"""Of `size`, which `scale_factor` follows."""


class ScaleFactor(Rule):
    """Keep sampling by the ratio of the sizes when `scale_factor` is not whole.

    The factor only chose the output's size. It is now also used as it stands to place the samples, which differs
    whenever the size was rounded.
    """

    name = "scale-factor"
    example_era = ((1, 4), (3, 7))
    calls = tuple(_POSITIONS)
    before = "small = F.interpolate(image, scale_factor=0.7)"
    after = "small = F.interpolate(image, scale_factor=0.7, recompute_scale_factor=True)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        position = _POSITIONS.get(context.name(call.func) or "", 0)
        size, factor = call.arg(position, "size"), call.arg(position + 1, "scale_factor")
        if (
            not factor
            or call.argument(position + 4, "recompute_scale_factor")
            or context.predates("fractional-scale-added").maybe
        ):
            return None
        value, corners = context.value(factor), call.arg(position + 3, "align_corners")
        parts = context.facts.items(value) or [value]
        if value.is_none or all(map(_whole, parts)) or corners and corners.label == "True":
            return None
        if (
            value.unknown
            and not context.predates("scale-factor-kept").surely
            or not context.before("scale-factor-kept")
        ):
            return None
        flag = "True"
        if size and not context.value(size).is_none:
            if not can_repeat(size, context):
                return todo("Add recompute_scale_factor=True wherever this is called with a scale_factor.")
            flag = f"{size.text} is None"
        edits = [context.edit.add_argument(call, f"recompute_scale_factor={flag}")]
        if context.name(call.func) == "torch.nn.functional.upsample":  # which has no such argument
            edits.append(context.edit.retarget(call.func, "torch.nn.functional.interpolate"))
        return fixed("Samples were placed by the ratio of the sizes.", edits)


def _whole(value: Value) -> bool:
    return value.is_int or isinstance(value.const, float) and value.const.is_integer()
