from fixers.analysis.values import BYTE
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.numbers.mask_uses import selects
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class ByteInversion(Rule):
    """Keep `~` on a uint8 mask a logical not.

    It is now bitwise: 0 and 1 become 255 and 254, so the inverted mask silently selects everything. Old releases
    allowed `~` on no other dtype.
    """

    name = "byte-inversion"
    labels = ((n.UnaryOp, "~"),)
    before = "padding = torch.zeros(3).byte()\nweights = (~padding).float()"
    after = "padding = torch.zeros(3).byte()\nweights = (~padding.bool()).float()"
    example_era = ((1, 0), (3, 6))

    def transform(self, node: n.UnaryOp, context: Context) -> Outcome:
        value = context.value(node.operand)
        if not (value.is_tensor or (value.unknown and selects(node, context, by_index=False, surely=True))):
            return None
        if value.dtype not in (None, BYTE) or not context.before("invert-bitwise"):
            return None
        edit = context.edit.wrap(node.operand, "$it.bool()")
        return fixed(
            "`~` was a logical not.", edit, certain=selects(node, context, by_index=value.dtype == BYTE, surely=True)
        )
