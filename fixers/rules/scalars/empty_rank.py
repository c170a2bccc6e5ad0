from operator import eq, ge, gt, le, lt, ne

from fixers.analysis.values import BOOL, BYTE
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.uses import call_taking, is_condition, passed_to
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_COMPARE = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


class EmptyRank(Rule):
    """Test for an empty tensor by its number of elements.

    An empty result had no dimensions, so `x.dim() == 0` was the test for it. Today it has shape (0,) or (0, n), and
    the test is silently false.
    """

    name = "empty-rank"
    methods = ("dim", "ndimension", "size")
    labels = ((n.Attribute, "shape"),)
    before = "kept = torch.ones(3).nonzero()\nif kept.dim() == 0:\n    print('none')"
    after = "kept = torch.ones(3).nonzero()\nif kept.numel() == 0:\n    print('none')"

    def transform(self, node: n.Call | n.Attribute, context: Context) -> Outcome:
        tensor = node.value if isinstance(node, n.Attribute) else None if node.arguments else node.receiver
        if tensor is None or not context.value(tensor).is_tensor:
            return None
        rank: Node | None = node
        if isinstance(node, n.Attribute) or node.method == "size":
            match node.parent:
                case n.Compare(label="==" | "!=") as test if test.right.text in (
                    "()",
                    "torch.Size()",
                    "torch.Size([])",
                ):
                    edit = context.edit.replace(test, f"$x.numel() {test.label} 0", x=tensor)
                    return (
                        fixed("An empty tensor has a shape now.", edit) if context.before("empty-has-shape") else None
                    )
            rank = (
                call_taking(node)
                if passed_to(node, context) == "builtins.len"
                else node
                if is_condition(node)
                else None
            )
        if rank is not None and (operator := _tells_empty(rank, tensor, context)) and rank.parent:
            edit = context.edit.replace(rank.parent, f"$x.numel() {operator} 0", x=tensor)
            return fixed("An empty tensor has dimensions now.", edit) if context.before("empty-has-shape") else None
        if (
            rank is None
            or not (is_condition(rank) or _compared_with_zero(rank))
            or not context.before("empty-has-shape")
        ):
            return None
        return fixed("An empty tensor has dimensions now.", context.edit.replace(rank, "$x.numel()", x=tensor))


def _tells_empty(rank: Node, tensor: Node, context: Context) -> str | None:
    """A selection had its one rank or none, so a test such as `found.dim() < 2` asked which. Gives `==` or `>`."""
    test, usual = rank.parent, context.value(tensor).rank
    if not isinstance(test, n.Compare) or rank is not test.left or test.label not in _COMPARE or not usual:
        return None
    bound, origins = context.value(test.right).const, context.facts.origins(tensor)
    if not isinstance(bound, int) or _compared_with_zero(rank) or not all(_selects(each, context) for each in origins):
        return None
    empty, filled = (_COMPARE[test.label](dims, bound) for dims in (0, usual))
    return None if empty == filled or not origins else "==" if empty else ">"


def _selects(node: Node, context: Context) -> bool:
    if isinstance(node, n.Subscript):
        return context.value(node.index).is_tensor and context.value(node.index).dtype in (BOOL, BYTE)
    operation = context.tensor_call(node)
    return operation is not None and operation.op in ("nonzero", "masked_select")


def _compared_with_zero(rank: Node) -> bool:
    test = rank.parent
    tests = {("==", "0"), ("!=", "0"), (">", "0"), ("<=", "0"), ("<", "1"), (">=", "1")}
    return isinstance(test, n.Compare) and rank is test.left and (test.label, test.right.text) in tests
