from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class DropoutDefault(Rule):
    """Keep a functional dropout that was never switched on switched off.

    `training` defaulted to False, so the call did nothing. It now defaults to True, and drops in evaluation too.
    """

    name = "dropout-default"
    calls = tuple(f"torch.nn.functional.dropout{rank}" for rank in ("", "2d", "3d"))
    before = "x = F.dropout(x, 0.3)"
    after = "x = F.dropout(x, 0.3, training=False)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.argument(2, "training") or not context.before("dropout-training-default"):
            return None
        if call.starred:
            return todo("The default was training=False. Add it unless these arguments set it.")
        return [
            fixed("The default was training=False.", context.edit.add_argument(call, "training=False")),
            note("This dropout never dropped anything. training=self.training was probably meant."),
        ]
