from collections.abc import Iterator

from fixers.analysis.values import FLOAT, Scalar, Tensor
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import Proposal, fixed
from fixers.queries.graphs.writes import without_grad
from fixers.queries.uses import conversion
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_TAKE_SEQUENCES = ("math.fsum", "math.prod", "math.dist", "math.sumprod")


class GraphToNumber(Rule):
    """Use `.item()` to read a tensor that requires grad as a number.

    `float(loss)`, `math.exp(loss)` and `'%f' % loss` now warn.
    """

    name = "graph-to-number"
    calls = ("builtins.float", "math.*")
    labels = ((n.BinOp, "%"),)
    before = "loss = nn.Linear(4, 1)(x).sum()\nprint('%.3f' % loss, float(loss))"
    after = "loss = nn.Linear(4, 1)(x).sum()\nprint('%.3f' % loss.item(), loss.item())"
    example_era = ((1, 0), (3, 6))

    def transform(self, node: n.Call | n.BinOp, context: Context) -> Iterator[Proposal]:
        if isinstance(node, n.Call):
            operands = [] if context.name(node.func) in _TAKE_SEQUENCES else node.args
        else:
            fields = node.right.children if isinstance(node.right, n.Tuple) else [node.right]
            operands = [field for field in fields if (conversion(field) or "s") in "feEgG"]
        for operand in operands:
            value = context.value(operand)
            if not any(tensor.grad for tensor in value.tensors) or value.volatile or without_grad(node, context):
                continue
            floating = value.dtype == FLOAT or value.common("grad")
            if not value.is_tensor:
                edit = _as_number(operand, context)
            elif isinstance(node, n.Call) and context.name(node.func) == "builtins.float" and floating:
                edit = context.edit.replace(node, "$x.item()", x=operand)
            else:
                edit = context.edit.wrap(operand, "$it.item()")
            if edit:
                yield fixed("It requires grad: use .item().", edit, at=operand)


def _as_number(operand: Node, context: Context) -> Edit | None:
    """Of a tensor or a number, as in a sum that starts at 0. Single precision would round any other number."""
    value = context.value(operand)
    if not value.every(lambda atom: type(atom) is Tensor or type(atom) is Scalar and atom.type in ("int", "float")):
        return None
    exact = all(atom.const == 0 for atom in value.of(Scalar))
    return context.edit.wrap(operand, f"torch.as_tensor($it{'' if exact else ', dtype=torch.double'}).item()")
