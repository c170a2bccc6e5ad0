from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.numbers.signs import looks_negative, non_negative
from fixers.rule import Outcome, Rule
from fixers.rules.dtypes.tensor_division import truncating
from fixers.syntax import nodes as n


class TensorFloorDivision(Rule):
    """Keep `//` on tensors rounding towards zero.

    Despite its name it truncated. Now it floors, so negative values silently come out one lower.
    """

    name = "tensor-floor-division"
    labels = ((n.BinOp, "//"), (n.AugAssign, "//="))
    calls = ("torch.floor_divide",)
    methods = ("floor_divide",)
    before = "offsets = torch.arange(6) - 3\nbucket = offsets // 2"
    after = "offsets = torch.arange(6) - 3\nbucket = torch.div(offsets, 2, rounding_mode='trunc')"
    example_era = ((1, 8), (3, 7))

    def transform(self, node: n.BinOp | n.AugAssign | n.Call, context: Context) -> Outcome:
        operation = context.tensor_call(node)
        operands = [operation.subject, *operation.args] if operation else list(node.children)
        if len(operands) != 2 or (isinstance(node, n.Call) and not operation):
            return None
        if not any(context.value(each).is_tensor for each in operands) or all(
            non_negative(each, context) for each in operands
        ):
            return None
        sure = context.predates("floor-division-floors").surely
        if not (sure or looks_negative(operands[0], context)) or not context.before("floor-division-floors"):
            return None
        if isinstance(node, n.Call):
            edit = context.edit.replace(node, "torch.div($a, $b, rounding_mode='trunc')", a=operands[0], b=operands[1])
        else:
            edit = truncating(node, (operands[0], operands[1]), context)
        return fixed("`//` on tensors rounded towards zero.", edit)
