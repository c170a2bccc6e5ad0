from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class CircularPadding(Rule):
    """Halve a convolution's circular padding.

    `padding` was the total of both sides in this mode, and is now the amount on each. The modes `reflect` and
    `replicate` were accepted, but padded with zeros.
    """

    name = "circular-padding"
    example_era = ((1, 4), (3, 7))
    calls = tuple(f"torch.nn.Conv{rank}d" for rank in (1, 2, 3))
    before = "ring = nn.Conv1d(1, 1, 3, padding=2, padding_mode='circular')"
    after = "ring = nn.Conv1d(1, 1, 3, padding=1, padding_mode='circular')"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        padding, mode = call.arg(4, "padding"), call.arg(8, "padding_mode")
        if not padding or not mode or padding.text == "0":
            return None
        if context.value(mode).const in ("reflect", "replicate") and context.before("conv-padding-modes"):
            kept = note("This mode was ignored, and zeros were padded. Put it back if that was a bug.", at=mode)
            return fixed("The layer padded with zeros.", context.edit.replace(mode, "'zeros'")), kept
        if context.value(mode).const != "circular" or not context.before("circular-padding"):
            return None
        parts = padding.children if isinstance(padding, n.Tuple | n.List) else [padding]
        edits = [
            context.edit.replace(it, str(int(it.text) // 2)) if it.text.isdigit() else context.edit.wrap(it, "$it // 2")
            for it in parts
        ]
        amounts = [context.value(it).const for it in parts]
        if all(isinstance(it, int) and it % 2 == 0 for it in amounts):
            return fixed("The padding was the total of both sides.", edits)
        return todo("The padding was the total of both sides. Halve it if it is even; otherwise use F.pad.", edits)
