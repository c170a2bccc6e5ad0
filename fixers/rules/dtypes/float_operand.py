from collections.abc import Iterator

from fixers.analysis.values import FLOAT, INTEGRAL, NOTHING, Array, Value
from fixers.context import Context
from fixers.findings import Proposal, fixed, note, todo
from fixers.queries.uses import may_be_a_number
from fixers.rule import Rule
from fixers.rules.dtypes.tensor_division import division_operands, truncating
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_ARITHMETIC = ("add", "sub", "mul", "div", "fmod", "remainder", "pow")
_COMPARING = ("eq", "ne", "lt", "le", "gt", "ge")
_CLAMPING = ("clamp", "clamp_")
_DIVIDING = ("/", "/=", "div", "div_")
_PROMOTED_LATER = dict.fromkeys(_CLAMPING, "clamp-promotion")
_PROMOTED_LATER |= dict.fromkeys(("%", "%=", "fmod", "fmod_", "remainder", "remainder_"), "remainder-promotion")
_LOST = "This lost its fraction, and still does. Convert the tensor with `.float()` if that was a bug."


class FloatOperand(Rule):
    """Cut a float to an integer where it meets an integer tensor.

    The number took the tensor's type first, so `100. * correct` was an integer and `labels * 0.5` was zero. Now the
    result is silently a float. Where a fraction was lost, that was nearly always a bug; it is kept, with a note.
    """

    name = "float-operand"
    labels = (
        *((n.BinOp, op) for op in ("+", "-", "*", "/", "%", "//")),
        *((n.AugAssign, f"{op}=") for op in "+-*/"),
        *((n.Compare, op) for op in ("==", "!=", "<", "<=", ">", ">=")),
    )
    methods = (*_ARITHMETIC, *(f"{name}_" for name in _ARITHMETIC), *_COMPARING, *_CLAMPING)
    calls = tuple(f"torch.{name}" for name in (*_ARITHMETIC, *_COMPARING, "clamp"))
    before = "votes = torch.ones(3).long()\nscaled = 100. * votes"
    after = "votes = torch.ones(3).long()\nscaled = 100 * votes"
    example_era = ((1, 0), (3, 6))

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        operation = context.tensor_call(node)
        if isinstance(node, n.Call) and not operation:
            return
        op = operation.op if operation else node.label
        operands = (
            [
                operation.subject,
                *(each.value for each in node.children[1 + operation.skip :] if isinstance(each, n.Argument)),
            ]
            if operation
            else node.children
        )
        values = [context.value(operand) for operand in operands]
        integers = [
            value
            for value in values
            if value.tensors and all(t.dtype in INTEGRAL for t in value.tensors) and not value.unknown
        ]
        if not integers:
            return
        sometimes = all(may_be_a_number(value) or value.of(Array) for value in integers)
        if context.predates("variables-merged").maybe and not any(value.common("variable") for value in values):
            return  # a plain Tensor refused a float, so this was a Python number
        for operand, value in zip(operands, values):
            if _cast_like_a_number(op, value, values, context) and context.before("type-promotion"):
                yield fixed("It was cut to the other tensor's integer type.", context.edit.wrap(operand, "$it.long()"))
                yield note(_LOST, at=operand)
            if op in _CLAMPING and _is_float_bound(value, values[0]) and context.before("clamp-promotion"):
                edit = context.edit.wrap(operand, "int($it)" if value.rank == 0 else "$it.long()")
                yield fixed("The bound was cut to the tensor's integer type.", edit, certain=op.endswith("_"))
            whole = (
                value.const is not None and value.const == int(value.const)
                if value.is_scalar("float") and abs(value.const or 0) < 1e18
                else False
            )
            if not value.is_scalar("float") or (isinstance(node, n.AugAssign) and operand is node.target):
                continue
            if _compares_alike(op, operand is operands[0], value.const, whole):
                continue
            if not context.before(_PROMOTED_LATER.get(op, "type-promotion")):
                return
            literal = whole and isinstance(operand, n.Number)
            if sometimes and whole:
                continue
            if literal:
                edits = [context.edit.replace(operand, "$n", n=int(value.const))]
            else:
                edits = [context.edit.wrap(operand, "int($it)")]
            if sometimes or NOTHING in value.atoms and op in _CLAMPING:
                yield todo("Where this meets an integer tensor, it was cut to an integer.", edits, at=operand)
                continue
            if not whole and op in _DIVIDING and (pair := division_operands(node, context)):
                edits.append(truncating(node, pair, context))
            certain = op.endswith(("_", "+=", "-=", "*=", "/=")) and any(values[0] is value for value in integers)
            yield fixed("The number was cut to the tensor's integer type.", edits, at=operand, certain=certain)
            if not whole:
                yield note(_LOST, at=operand)


def _cast_like_a_number(op: str, value: Value, both: list[Value], context: Context) -> bool:
    """A 0-dim float tensor also took the type of an integer tensor that has dimensions."""
    if op not in ("+", "-", "*", "add", "sub", "mul") or context.predates("variables-merged").maybe:
        return False
    zero_dim = value.is_tensor and value.dtype == FLOAT and value.rank == 0
    return zero_dim and any(it.is_tensor and it.dtype in INTEGRAL and it.rank for it in both)


def _is_float_bound(value: Value, clamped: Value) -> bool:
    """A float tensor of one element was read as a number."""
    clamps_integers = clamped.is_tensor and clamped.dtype in INTEGRAL
    return clamps_integers and value.is_tensor and value.dtype == FLOAT and not value.rank


def _compares_alike(op: str, on_the_left: bool, const: float | None, whole: bool) -> bool:
    """For integers, `x > 2.5` and `x > 2` are one test. A threshold that is not known is taken to be positive."""
    op = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.get(op, op)
    if op not in ("==", "!=", "<", "<=", ">", ">="):
        return False
    return whole or (op in (("<", ">=") if on_the_left else (">", "<=")) and (const or 0) >= 0)
