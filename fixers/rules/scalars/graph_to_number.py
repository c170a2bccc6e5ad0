from collections.abc import Iterator

from fixers.context import Context
from fixers.findings import Proposal, fixed
from fixers.rule import Rule
from fixers.rules.usage import conversion
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class GraphToNumber(Rule):
    """Use `.item()` to read a tensor that requires grad as a number.

    `float(loss)`, `math.exp(loss)` and `'%f' % loss` now warn.
    """

    name = "graph-to-number"
    changed_in = "torch 2.8"
    calls = ("builtins.float", "math.*")
    labels = ((n.BinOp, "%"),)
    before = "loss = nn.Linear(4, 1)(x).sum()\nprint('%.3f' % loss, float(loss))"
    after = "loss = nn.Linear(4, 1)(x).sum()\nprint('%.3f' % loss.item(), loss.item())"
    example_era = ((1, 0), (3, 6))

    def transform(self, node: n.Call | n.BinOp, context: Context) -> Iterator[Proposal]:
        if isinstance(node, n.Call):
            operands = node.args
        else:
            fields = node.right.children if isinstance(node.right, n.Tuple) else [node.right]
            operands = [field for field in fields if (conversion(field) or "s") in "feEgG"]
        for operand in operands:
            value = context.value(operand)
            if not any(tensor.grad for tensor in value.tensors) or value.volatile or _without_gradients(node):
                continue
            if not value.is_tensor:  # a sum that starts as a number
                edit = context.edit.wrap(operand, "torch.as_tensor($it).item()") if not value.unknown else None
            elif isinstance(node, n.Call) and context.name(node.func) == "builtins.float":
                edit = context.edit.replace(node, "$x.item()", x=operand)
            else:
                edit = context.edit.wrap(operand, "$it.item()")
            if edit:
                yield fixed("It requires grad: use .item().", edit, at=operand)


def _without_gradients(node: Node) -> bool:
    for outer in node.ancestors():
        heads = (
            outer.items if isinstance(outer, n.With) else outer.decorators if isinstance(outer, n.FunctionDef) else ()
        )
        if any(part.label in ("no_grad", "inference_mode") for head in heads for part in head.walk()):
            return True
    return False
