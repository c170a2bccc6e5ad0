"""Nested sequences whose rows differ in length, of which NumPy used to make an array of objects."""

from fixers.analysis.values import Container, Items, Scalar, Value
from fixers.context import Context
from fixers.queries.uses import call_taking, method_on, passed_to
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_STACKERS = ("numpy.stack", "numpy.vstack", "numpy.concatenate")


def _length(value: Value, context: Context) -> int | str | None:
    """`number` for a number, `some` for a sequence of unknown length, None if not even that is known."""
    if value.only(Scalar) or value.is_none:
        return "number"
    if (known := context.facts.items(value)) is not None:
        return len(known)
    if value.is_array and value.rank:
        return (value.shape or [None])[0] or "some"
    return "some" if value.only(Container, Items) else None


def is_ragged(value: Value, context: Context, depth: int = 3, surely_at: Node | None = None) -> bool:
    """Whether it may be, or whether it is so where that call gets it."""
    if not depth or not value.only(Container, Items):
        return False
    rows = context.facts.items(value)
    if rows is None:
        row = context.facts.elements(value)
        made = context.facts.makers(row)
        return any(_length_varies(it, context, surely_at) for it in made) or is_ragged(
            row, context, depth - 1, surely_at
        )
    lengths = {_length(row, context) for row in rows} - {None}
    if len(lengths - {"some"}) > 1 or lengths == {"number", "some"}:
        return True
    return any(is_ragged(row, context, depth - 1, surely_at) for row in rows)


def _length_varies(row: Node, context: Context, surely_at: Node | None) -> bool:
    """Whether a row is made in a loop, with the loop's variable or a fresh draw for its length."""
    loop = row.enclosing(n.Comprehension, n.For)
    size = size_given(row, context)
    if loop is None or size is None or not (isinstance(loop, n.Comprehension) and row is loop.element or _added(row)):
        return False
    if surely_at and loop.contains(surely_at):
        return False
    if isinstance(size, n.Call):
        return size.func.label in ("randint", "randrange")
    target, iterable = (loop.clauses[-1] if isinstance(loop, n.Comprehension) else loop).children[:2]
    if not isinstance(size, n.Name) or size.text != target.text:
        return False
    sizes = context.value(iterable)
    spelt = {each.const for each in context.facts.items(sizes) or ()} - {None}
    return not surely_at or sizes.common("kind") == "range" or len(spelt) > 1


def _added(row: Node) -> bool:
    call = call_taking(row)
    return call is not None and call.method == "append"


def size_given(row: Node, context: Context) -> Node | None:
    if not isinstance(row, n.Call):
        return None
    if row.method in ("tolist", "astype") and row.receiver:
        return size_given(row.receiver, context)
    if context.name(row.func) == "builtins.list" and row.args:
        return size_given(row.args[0], context)
    if row.func.label in ("randint", "uniform", "normal"):
        return row.arg(2, "size")
    counted = row.func.label in ("range", "arange") and len(row.args) == 1
    return row.arg(0) if counted or row.func.label in ("rand", "randn", "zeros", "ones", "permutation") else None


def is_used_as_ragged(array: Node, rows: Value, context: Context) -> bool:
    """Whether the code asks each row for its own length, or stacks a column whose records hold more than numbers."""
    row = context.facts.elements(rows)
    if not rows.only(Container, Items) or not row.only(Container, Items):
        return False
    fields = context.facts.items(row) or []
    mixed = any(it.is_number for it in fields) and any(it.unknown for it in fields)
    for use in context.facts.uses(array):
        loop = use.parent
        if isinstance(loop, n.ForClause) and use is loop.iterable and not fields:
            if any(passed_to(it, context) == "builtins.len" for it in context.facts.uses(loop.target)):
                return True
        elif mixed and any(passed_to(it, context) in _STACKERS for it in _parts_of(use, context)):
            return True
    return False


def _parts_of(use: Node, context: Context) -> list[Node]:
    """The uses of `use[...]`, also of its transposition."""
    turned = (method_on(use) or use.parent) if use.parent and use.parent.label in ("T", "transpose") else None
    wholes = context.facts.uses(turned) if turned else [use]
    parts = [it.parent for it in wholes if isinstance(it.parent, n.Subscript) and it is it.parent.value]
    return [it for part in parts for it in context.facts.uses(part)]
