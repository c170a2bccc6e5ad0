from fixers.analysis.values import BOOL
from fixers.context import Context, TensorCall
from fixers.edits.model import Edit
from fixers.findings import fixed, todo
from fixers.queries.methods import KEEP_ORDER
from fixers.queries.origins import history, is_unread, operation_of, verbatim
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_KEEP_TIES = KEEP_ORDER | {"cumsum"}

_NAMES = ("max", "min", "argmax", "argmin")


class TiedMaximum(Rule):
    """Keep finding the last of several equal maxima in a mask.

    For some years, `max` and `argmax` gave the last index on the CPU, and now give the first. Ties are the
    rule in a mask, where this was a way to find the last valid position. Other tensors are left alone.
    """

    name = "tied-maximum"
    calls = tuple(f"torch.{name}" for name in _NAMES)
    methods = _NAMES
    example_era = ((1, 1), (3, 7))
    before = """
        valid = torch.ne(tokens, 0).float()
        last = valid.argmax(1)
    """
    after = """
        valid = torch.ne(tokens, 0).float()
        last = valid.size(1) - 1 - valid.flip(1).argmax(1)
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        operation = context.tensor_call(call)
        if not operation or not _is_mask(operation.subject, context) or not _wants_index(operation, context):
            return None
        change = "first-extreme-wins" if operation.op.startswith("arg") else "first-max-wins"
        if context.predates("variables-merged").surely or not context.before(change):
            return None
        message = "Of equal values, the last index used to win; now the first does."
        edits = _mirrored(operation, context) if can_repeat(call, context, Cost.COMPUTATION) else None
        if edits and not context.predates("variables-merged").maybe:  # the oldest releases gave the first index too
            return fixed(message, edits)
        return todo(f"{message} Flip the dimension to keep that.", edits or ())


def _is_mask(node: Node, context: Context) -> bool:
    steps = history(node, context, lambda step: operation_of(step, context) in _KEEP_TIES)
    return context.value(node).is_tensor and any(context.value(step).dtype == BOOL for step in steps)


def _wants_index(operation: TensorCall, context: Context) -> bool:
    if operation.op.startswith("arg"):
        return True
    dim = operation.arg(0, "dim")
    if not dim or not context.value(dim).is_int:
        return False
    match operation.call.parent:
        case n.Subscript(index=n.Number(label="0")) | n.Attribute(label="values"):
            return False
        case n.Assign(targets=[n.Tuple(children=[_, index])]):
            return not is_unread(index)
    return True


def _mirrored(operation: TensorCall, context: Context) -> list[Edit] | None:
    edit, call, subject, dim = context.edit, operation.call, operation.subject, operation.arg(0, "dim")
    flipped = edit.wrap(subject, "$it.flip($dim)" if dim else "$it.flatten().flip(0)", dim=dim)
    last = edit.code(call, "$x.size($dim) - 1" if dim else "$x.numel() - 1", x=verbatim(subject), dim=dim)
    if operation.op.startswith("arg"):
        return [flipped, edit.wrap(call, "$last - $it", last=last)]
    match call.parent:
        case n.Subscript(index=n.Number(label="1")) | n.Attribute(label="indices") as index:
            return [flipped, edit.wrap(index, "$last - $it", last=last)]
        case n.Assign(targets=[n.Tuple(children=[_, n.Name() as index]) as targets]) as statement:
            if not {name.label for name in targets.find(n.Name)} & {name.label for name in call.find(n.Name)}:
                return [flipped, edit.insert_after(statement, f"{index.label} = $last - {index.label}", last=last)]
    return None
