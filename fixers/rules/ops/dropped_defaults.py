from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call

_DEFAULTS: dict[str, tuple[int | None, str, str]] = {
    "torch.linspace": (2, "steps", "100"),
    "torch.logspace": (2, "steps", "100"),
    "torch.multinomial": (1, "num_samples", "1"),
    "torch.meshgrid": (None, "indexing", "'ij'"),
    "torch.utils.checkpoint.checkpoint": (None, "use_reentrant", "True"),
    "torch.utils.checkpoint.checkpoint_sequential": (None, "use_reentrant", "True"),
}
"""The position and keyword of each argument, with the value that it used to default to."""


class DroppedDefaults(Rule):
    """State arguments that have lost their default.

    `linspace` and `logspace` took 100 steps, `multinomial` drew once, `meshgrid` indexed by row and column, and
    `checkpoint` was reentrant. Leaving these out now raises or warns.
    """

    name = "dropped-defaults"
    calls = tuple(_DEFAULTS)
    methods = ("multinomial",)
    before = "rows, columns = torch.meshgrid(ys, xs)"
    after = "rows, columns = torch.meshgrid(ys, xs, indexing='ij')"

    def transform(self, call: Call, context: Context) -> Outcome:
        name = context.name(call.func) or ""
        if name not in _DEFAULTS:
            if call.arguments or not context.tensor_call(call):
                return None
            return fixed("State the one draw that was the default.", context.edit.add_argument(call, "1"))
        position, keyword, value = _DEFAULTS[name]
        if call.argument(position, keyword) or call.argument(None, "**") or (position and call.starred):
            return None
        return fixed(
            f"State the old default, {keyword}={value}.", context.edit.add_argument(call, f"{keyword}={value}")
        )
