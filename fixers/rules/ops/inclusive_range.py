from fixers.context import Context
from fixers.edits.model import Code
from fixers.findings import fixed, todo
from fixers.queries.origins import default_float
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class InclusiveRange(Rule):
    """Replace `torch.range` by `torch.arange`.

    It is deprecated. It includes its end and gives floats, and `arange` does neither.
    """

    name = "inclusive-range"
    calls = ("torch.range",)
    before = "ranks = torch.range(1, len(scores))"
    after = "ranks = torch.arange(1, len(scores) + 1, dtype=torch.float)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        edit = context.edit
        start, end, step = call.arg(0, "start"), call.arg(1, "end"), call.arg(2, "step")
        if call.starred or not start or not end:
            return None
        cast = isinstance(call.parent, n.Attribute) and call.parent.label in ("long", "int", "float")
        typed = call.argument(None, "dtype") or call.argument(None, "out")
        stride = context.value(step).const if step else 1
        if context.value(start).is_int and isinstance(stride, int):
            return fixed(
                "Use arange, whose end is exclusive.",
                edit.retarget(call.func, "torch.arange"),
                edit.replace(end, "$end", end=_beyond(end, stride, context)),
                [] if typed or cast else [edit.add_argument(call, f"dtype={default_float(context)}")],
            )
        if call.argument(None, "out") or not all(
            can_repeat(part, context, Cost.COMPUTATION) for part in (start, step) if part
        ):
            return todo("torch.range is deprecated. Use arange, with an end half a step further.")
        options: list[Node | str] = [each for each in call.arguments if each.label not in ("", "start", "end", "step")]
        options += [] if typed else [f"dtype={default_float(context)}"]
        from_zero = start.text in ("0", "0.", "0.0")
        span = edit.code(call, "$end" if from_zero else "$end - $start", start=start, end=end)
        count = "math.floor($span / $step) + 1" if step else "math.floor($span) + 1"
        template = f"torch.arange({count}, $options)" + " * $step" * bool(step) + " + $start" * (not from_zero)
        made = edit.replace(call, template, span=span, start=start, step=step, options=options)
        return fixed("Count the steps, since the end may lie between two of them.", made)


def _beyond(end: Node, stride: int, context: Context) -> Code:
    """The first integer past the end."""
    sign, opposite, whole = ("+", "-", "floor") if stride > 0 else ("-", "+", "ceil")
    if not context.value(end).is_int:
        return context.edit.code(end, f"math.{whole}($end) {sign} 1", end=end)
    if isinstance(end, n.Number):
        return context.edit.code(end, str(end.value + (1 if stride > 0 else -1)))
    if isinstance(end, n.BinOp) and end.label == opposite and end.right.text == "1":
        return context.edit.code(end, "$rest", rest=end.left)
    return context.edit.code(end, f"$end {sign} 1", end=end)
