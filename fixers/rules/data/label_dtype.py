import re

from fixers.analysis.values import BOOL, BYTE, LONG, Container, Scalar, Value, parts_of
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.origins import history
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_NARROW = re.compile(r"(Int|Short|Char)Tensor|u?int(8|16|32)|int|short|char")
_WIDE = re.compile(r"LongTensor|long|int64")
_BOOLS = "Python bools were batched as int64, and are now batched as bool."


class LabelDtype(Rule):
    """Keep the int64 labels that a loader used to make.

    In torch 0.3 an element of a 1-D tensor was a Python number, so int and byte labels of a `TensorDataset` came out
    as int64. For a while longer, so did Python bools. Losses rely on that.
    """

    name = "label-dtype"
    calls = ("torch.utils.data.TensorDataset", "torch.utils.data.DataLoader")
    labels = ((n.FunctionDef, "__getitem__"),)
    before = "pairs = torch.utils.data.TensorDataset(x, y.view(-1).byte())"
    after = "pairs = torch.utils.data.TensorDataset(x, y.view(-1).byte().long())"

    def transform(self, node: n.Call | n.FunctionDef, context: Context) -> Outcome:
        if isinstance(node, n.FunctionDef):
            flags = [part for part in _returned(node, context) if _is_flag(context.value(part))]
            return [
                fixed(_BOOLS, context.edit.wrap(it, "int($it)"), at=it)
                for it in flags
                if context.before("collate-bools-bytes")
            ]
        if context.name(node.func) == "torch.utils.data.DataLoader":
            samples = context.value(node.arg(0, "dataset") or node)
            held = context.facts.elements(samples)
            fields = [held, *(part for atom in held.atoms for part in parts_of(atom))]
            if samples.only(Container) and any(map(_is_flag, fields)) and context.before("collate-bools-bytes"):
                return todo(f"{_BOOLS} Call .long() on that part of the batch.")
            return None
        return [
            fixed("These labels were batched as int64.", context.edit.wrap(argument.value, "$it.long()"))
            for argument in node.arguments
            if _is_narrow_vector(argument.value, context) and context.before("tensor-dataset-numbers")
        ]


def _is_flag(value: Value) -> bool:
    return value.every(lambda atom: type(atom) is Scalar and atom.type == "bool" and not atom.numpy)


def _returned(function: n.FunctionDef, context: Context) -> list[Node]:
    """The fields of a data set's samples."""
    owner = function.enclosing(n.ClassDef)
    if not owner or not any(base.startswith("torch.utils.data.") for base in context.facts.bases(owner)):
        return []
    samples = [statement.value for statement in function.find(n.Return) if statement.value]
    fields = [part for each in samples for part in (each.children if isinstance(each, n.Tuple | n.Dict) else [each])]
    return [field.value if isinstance(field, n.Pair) else field for field in fields]


def _is_narrow_vector(node: Node, context: Context) -> bool:
    value = context.value(node)
    if not value.is_tensor or value.rank != 1 or value.dtype != LONG:
        return value.is_tensor and value.rank == 1 and value.dtype in (BYTE, BOOL)
    steps = history(node, context, lambda step: not _sets_dtype(step, _WIDE, context))
    return any(_sets_dtype(step, _NARROW, context) for step in steps)


def _sets_dtype(step: Node, dtypes: re.Pattern[str], context: Context) -> bool:
    if not isinstance(step, n.Call):
        return False
    names = [context.name(step.func) or step.method]
    names += [context.name(each.value) or context.value(each.value).const for each in step.arguments]
    spelt = (each for each in names if isinstance(each, str) and each not in ("builtins.int", "numpy.int"))
    return any(dtypes.fullmatch(each.rpartition(".")[2]) for each in spelt)
