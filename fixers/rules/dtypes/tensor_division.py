from collections.abc import Iterator

from fixers.analysis.values import BOOL, FLOAT, INTEGRAL, Value
from fixers.context import Context, remembered
from fixers.edits.model import Edit
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries.methods import KEEP_DTYPE
from fixers.queries.numbers.signs import non_negative
from fixers.queries.purity import is_dotted_name
from fixers.queries.uses import call_taking, conversion, indexed_by, may_be_a_number, method_on, speaks_for_all
from fixers.rewrites.open_division import by_dtype_at_run_time, over_unknown
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_KEEP_DTYPE = KEEP_DTYPE | {"item"}

_INDEX_POSITION = {
    "index_select": 1,
    "gather": 1,
    "scatter": 1,
    "scatter_": 1,
    "index_add_": 1,
    "index_fill_": 1,
    "take": 0,
}


class TensorDivision(Rule):
    """Keep the division of integer tensors an integer division.

    `/` truncated, and now silently gives floats: wrong rows in beam search, fractional coordinates. `//` floors, so
    it is used only where nothing can be negative. A percentage that was cut to a whole number stays so, with a note.
    """

    name = "tensor-division"
    labels = ((n.BinOp, "/"), (n.AugAssign, "/="))
    methods = ("div", "div_")
    calls = ("torch.div",)
    before = "best = scores.view(-1).topk(3)[1]\nrow = best / 7"
    after = "best = scores.view(-1).topk(3)[1]\nrow = best // 7"

    def transform(self, node: n.BinOp | n.AugAssign | n.Call, context: Context) -> Iterator[Proposal]:
        operands = division_operands(node, context)
        if operands is None or not context.predates("integer-division").maybe:
            return
        values = [context.value(operand) for operand in operands]
        if not any(value.tensors for value in values):
            if (
                isinstance(node, n.BinOp)
                and values[0].unknown
                and not context.maybe_python2
                and _indexes(node, context)
            ):
                answer = fixed if _indexes(node, context, surely=True) else todo
                message = "This is used as an index, so it divided integer tensors."
                yield answer(message, truncating(node, operands, context))
            return
        if any(tensor.may_be_number for value in values for tensor in value.tensors) and not _indexes(node, context):
            return  # the elements of a vector were Python numbers, which today's `/` divides alike
        integral = {answer for value in values for answer in _integral(value, values, context)}
        if any(_integral(value, values, context) == {False} for value in values):
            return
        edit = truncating(node, operands, context)
        in_place = isinstance(node, n.AugAssign) and values[0].tensors or getattr(node, "method", "") == "div_"
        surely_old = context.predates("integer-division").surely
        indexes = _indexes(node, context)
        if integral == {True}:
            needs_integer = indexes or _leaves_a_remainder(node, operands, context)
        else:
            needs_integer = False not in integral and _indexes(node, context, surely=True)
        if needs_integer:
            context.shows("integer-division", node)
        if needs_integer or (integral == {True} and in_place):
            yield fixed("Integer tensors divided to an integer.", edit, certain=True)
        elif integral == {True} and context.before("integer-division"):
            yield fixed("Integer tensors divided to an integer.", edit)
            if _is_a_share(node, operands[0], context):
                yield note("This share was cut to a whole number, and still is. Divide a float for the exact value.")
        elif surely_old and (asked := by_dtype_at_run_time(node, operands, indexes, context)):
            yield fixed("The division truncated wherever both sides were integers.", asked)
            yield note("If both sides are always integers, rounding_mode='trunc' is enough.")
        elif (
            (
                indexes
                or _sometimes_integer(values)
                or over_unknown(*values)
                and surely_old
                or _has_remainder_twin(node, operands)
            )
            and _may_be_integer(values)
            and context.before("integer-division")
        ):
            yield todo("If these are integer tensors, the division truncated: add rounding_mode='trunc'.", edit)


def division_operands(node: Node, context: Context) -> tuple[Node, Node] | None:
    if not isinstance(node, n.Call):
        return node.children[0], node.children[1]
    operation = context.tensor_call(node)
    divisor = operation and operation.arg(0, "other")
    return (operation.subject, divisor) if operation and divisor and not node.argument(None, "rounding_mode") else None


def _integral(value: Value, both: list[Value], context: Context) -> set[bool | None]:
    """For each thing that the operand can be: whether it took part in an integer division."""
    answers: set[bool | None] = {None if tensor.dtype is None else tensor.dtype in INTEGRAL for tensor in value.tensors}
    others = value.where(lambda atom: atom not in value.tensors)
    cast_to_tensor = context.predates("type-promotion").maybe and any(each.dtype in INTEGRAL for each in both)
    if value.tensors and others.is_number:
        alone = may_be_a_number(others) and not any(each.is_tensor for each in both)
        return answers | {context.python2 and others.is_int} if alone else answers
    if others.atoms:
        answers.add(True if cast_to_tensor or others.is_int else False if others.is_scalar("float") else None)
    return answers


def _sometimes_integer(values: list[Value]) -> bool:
    """Whether integers are known to get to both sides."""
    return all(value.is_int or any(tensor.dtype in INTEGRAL for tensor in value.tensors) for value in values)


def _may_be_integer(values: list[Value]) -> bool:
    return any(tensor.dtype != FLOAT for value in values for tensor in value.tensors)


def truncating(node: Node, operands: tuple[Node, Node], context: Context) -> Edit:
    edit, (a, b) = context.edit, operands
    if isinstance(node, n.Call):
        return edit.add_argument(node, "rounding_mode='trunc'")
    assert isinstance(node, n.BinOp | n.AugAssign)
    if not node.label.startswith("//") and non_negative(a, context) and non_negative(b, context):
        return edit.operator(node, "/" + node.label)
    if isinstance(node, n.BinOp):
        return edit.replace(node, "torch.div($a, $b, rounding_mode='trunc')", a=a, b=b)
    if context.value(a).is_tensor and is_dotted_name(a):
        return edit.replace(node, "$a.div_($b, rounding_mode='trunc')", a=a, b=b)
    return edit.replace(node, "$target = torch.div($a, $b, rounding_mode='trunc')", target=a.text, a=a, b=b)


@remembered
def _indexes(node: Node, context: Context, depth: int = 3, surely: bool = False) -> bool:
    for use in context.facts.uses(node):
        if surely and not speaks_for_all(use, node, context):
            continue
        call, indexed, following = call_taking(use), indexed_by(use), method_on(use)
        operation = context.tensor_call(call) if call else None
        if operation and operation.arg(_INDEX_POSITION.get(operation.op), "index") is use:
            return True
        if (indexed and context.value(indexed).tensors) or (
            call and context.facts.is_a(call.func, "torch.nn.Embedding")
        ):
            return True
        onward = following if following and following.method in _KEEP_DTYPE else use.parent
        keeps_dtype = onward is following or isinstance(onward, n.BinOp) and onward.label in ("+", "-", "*")
        if (
            depth
            and onward
            and (keeps_dtype or isinstance(onward, n.Subscript) and use is onward.value)
            and _indexes(onward, context, depth - 1, surely)
        ):
            return True
    return False


def _has_remainder_twin(node: Node, operands: tuple[Node, Node]) -> bool:
    scope = node.enclosing(n.FunctionDef, n.Module)
    twins = (each for each in scope.find(n.BinOp) if each.label == "%") if scope else ()
    return any((twin.left.text, twin.right.text) == (operands[0].text, operands[1].text) for twin in twins)


def _leaves_a_remainder(node: Node, operands: tuple[Node, Node], context: Context) -> bool:
    """`a / b` in `a - a / b * b`, which true division would make zero."""
    for use in context.facts.uses(node):
        match use.parent:
            case n.BinOp(label="*", parent=n.BinOp(label="-", left=whole)) as product if whole.text == operands[0].text:
                if operands[1].text in (product.left.text, product.right.text):
                    return True
    return False


def _is_a_share(node: Node, dividend: Node, context: Context) -> bool:
    percentage = any(isinstance(part, n.Number) and part.value == 100 for part in dividend.walk())
    sums = (each for origin in context.facts.origins(dividend) for each in origin.find(n.Call) if each.method == "sum")
    counted = any(each.receiver and context.value(each.receiver).dtype == BOOL for each in sums)
    return (percentage or counted) and conversion(node) not in ("d", "i")
