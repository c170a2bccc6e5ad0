from fixers.analysis.library.shapes import count
from fixers.analysis.values import Shape
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_PAIRWISE = ("add", "sub", "mul", "div", "eq", "ne", "lt", "le", "gt", "ge")


class EqualElementCount(Rule):
    """Reshape an operand that only matched in its number of elements.

    Where two tensors could not be broadcast, their elements were paired in order. That now raises.
    """

    name = "equal-element-count"
    kinds = (n.BinOp, n.Compare, n.AugAssign, n.Assign)
    calls = tuple(f"torch.{name}" for name in _PAIRWISE)
    methods = ("copy_", *_PAIRWISE, *(f"{name}_" for name in _PAIRWISE))
    before = "total = torch.ones(2, 2) + torch.ones(4)"
    after = "total = torch.ones(2, 2) + torch.ones(4).reshape(2, 2)"

    def transform(self, node: Node, context: Context) -> Outcome:
        pair = _operands(node, context)
        if not pair or not context.value(pair[1]).is_tensor:
            return None
        left, right, in_place = pair
        wanted, given = _shape(left, context), context.value(right).shape
        if not wanted or not given or _broadcasts(wanted, given, in_place, isinstance(node, n.Assign)):
            return None
        if (count(wanted) and count(given) and count(wanted) != count(given)) or not context.before("paired-by-count"):
            return None
        if None not in wanted:
            edit = context.edit.wrap(right, f"$it.reshape({', '.join(map(str, wanted))})")
        elif can_repeat(left, context, Cost.COMPUTATION):
            edit = context.edit.wrap(right, "$it.reshape_as($left)", left=left)
        else:
            return None
        return fixed("The shapes do not broadcast; the elements were paired in order.", edit, certain=True)


def _operands(node: Node, context: Context) -> tuple[Node, Node, bool] | None:
    match node:
        case n.BinOp() | n.Compare() if node.label not in ("@", "is", "is not", "in", "not in"):
            return node.left, node.right, False
        case n.AugAssign(target=target) | n.Assign(targets=[n.Subscript() as target]):
            sliced = not isinstance(target, n.Subscript) or context.value(target.value).is_tensor
            return (target, node.children[-1], True) if sliced else None
    operation = context.tensor_call(node)
    if not operation or not operation.args:
        return None
    return operation.subject, operation.args[0 if operation.op == "copy_" else -1], operation.op.endswith("_")


def _shape(node: Node, context: Context) -> Shape | None:
    """The analysis gives no value to `x[i]` where it is assigned to."""
    if isinstance(node, n.Subscript) and isinstance(node.parent, n.Assign):
        parts = node.index.children if isinstance(node.index, n.Tuple) else [node.index]
        whole = context.value(node.value).shape
        if not whole or not all(part.text == ":" or context.value(part).is_int for part in parts):
            return None
        return (*(size for size, part in zip(whole, parts) if part.text == ":"), *whole[len(parts) :])
    return context.value(node).shape if context.value(node).is_tensor else None


def _broadcasts(wanted: Shape, given: Shape, in_place: bool, assigned: bool) -> bool:
    """Or may do so, where sizes are not known."""
    extra = given[: max(len(given) - len(wanted), 0)]
    if in_place and extra and not (assigned and all(size == 1 for size in extra)):
        return False
    return all(
        None in (a, b) or a == b or b == 1 or (a == 1 and not in_place) for a, b in zip(wanted[::-1], given[::-1])
    )
