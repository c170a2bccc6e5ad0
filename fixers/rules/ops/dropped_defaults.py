from fixers.bases.defaults import Default, DefaultRule
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.syntax.nodes import Call


class DroppedDefaults(DefaultRule):
    """State arguments that have lost their default.

    `linspace` and `logspace` took 100 steps, `multinomial` drew once, `meshgrid` indexed by row and column, and
    `checkpoint` was reentrant. Leaving these out now raises or warns.
    """

    name = "dropped-defaults"
    methods = ("multinomial",)
    before = "rows, columns = torch.meshgrid(ys, xs)"
    after = "rows, columns = torch.meshgrid(ys, xs, indexing='ij')"
    defaults = {
        "torch.linspace": Default(2, "steps", "100"),
        "torch.logspace": Default(2, "steps", "100"),
        "torch.multinomial": Default(1, "num_samples", "1"),
        "torch.meshgrid": Default(None, "indexing", "'ij'"),
        "torch.utils.checkpoint.checkpoint": Default(None, "use_reentrant", "True"),
        "torch.utils.checkpoint.checkpoint_sequential": Default(None, "use_reentrant", "True"),
    }

    def transform(self, call: Call, context: Context) -> Outcome:
        if call.method == "multinomial" and not call.arguments and context.tensor_call(call):
            return fixed("State the one draw that was the default.", context.edit.add_argument(call, "1"))
        return super().transform(call, context)
