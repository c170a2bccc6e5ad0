from collections.abc import Iterator

from fixers.analysis.values import Array, Container, Instance, Items, Scalar, Value
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.rule import Outcome, Rule
from fixers.rules.usage import call_taking
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_SAVERS = ("numpy.save", "numpy.savez", "numpy.savez_compressed")


class ObjectArrays(Rule):
    """Ask for arrays of objects, which NumPy no longer makes or loads by itself.

    Rows of different lengths need `dtype=object`. `np.load` needs `allow_pickle=True` for a file that holds a dict or
    such rows; it is added where the result is unwrapped with `.item()`, or where the project saves such a file.
    """

    name = "object-arrays"
    changed_in = "NumPy 1.16.3 and 1.24"
    calls = ("numpy.array", "numpy.asarray", "numpy.load")
    before = "sentences = np.array([[4, 8], [15, 16, 23]])"
    after = "sentences = np.array([[4, 8], [15, 16, 23]], dtype=object)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.starred or not call.args:
            return None
        if context.name(call.func) == "numpy.load":
            return _load(call, context)
        if call.argument(1, "dtype") or not _is_ragged(context.value(call.args[0]), context):
            return None
        return fixed("Rows of different lengths need dtype=object.", context.edit.add_argument(call, "dtype=object"))


def _length(value: Value, context: Context) -> int | str | None:
    """`number` for a number, `some` for a sequence of unknown length, None if not even that is known."""
    if value.only(Scalar):
        return "number"
    if (known := context.facts.items(value)) is not None:
        return len(known)
    if value.is_array and value.rank:
        return (value.shape or [None])[0] or "some"
    return "some" if value.only(Container, Items) else None


def _is_ragged(value: Value, context: Context, depth: int = 3) -> bool:
    if not depth or not value.only(Container, Items):
        return False
    rows = context.facts.items(value)
    if rows is None:
        row = context.facts.elements(value)
        made = context.facts.makers(row)
        return any(_length_varies(it, context) for it in made) or _is_ragged(row, context, depth - 1)
    lengths = {_length(row, context) for row in rows} - {None}
    if len(lengths - {"some"}) > 1 or lengths == {"number", "some"}:
        return True
    return any(_is_ragged(row, context, depth - 1) for row in rows)


def _length_varies(row: Node, context: Context) -> bool:
    """Whether a row is made in a loop, with the loop's variable or a fresh draw for its length."""
    loop = row.enclosing(n.Comprehension, n.For)
    size = _size_given(row, context)
    if loop is None or size is None or not (isinstance(loop, n.Comprehension) and row is loop.element or _added(row)):
        return False
    if isinstance(size, n.Call):
        return size.func.label in ("randint", "randrange")
    target = loop.clauses[-1].target if isinstance(loop, n.Comprehension) else loop.children[0]
    return isinstance(size, n.Name) and size.text == target.text


def _added(row: Node) -> bool:
    call = call_taking(row)
    return call is not None and call.method == "append"


def _size_given(row: Node, context: Context) -> Node | None:
    if not isinstance(row, n.Call):
        return None
    if row.method in ("tolist", "astype") and row.receiver:
        return _size_given(row.receiver, context)
    if context.name(row.func) == "builtins.list" and row.args:
        return _size_given(row.args[0], context)
    if row.func.label in ("randint", "uniform", "normal"):
        return row.arg(2, "size")
    counted = row.func.label in ("range", "arange") and len(row.args) == 1
    return row.arg(0) if counted or row.func.label in ("rand", "randn", "zeros", "ones", "permutation") else None


def _load(call: n.Call, context: Context) -> Outcome:
    if call.argument(2, "allow_pickle"):
        return None
    unwrapped = any(_unwraps(use) for use in {call, *context.facts.uses(call)})
    if not unwrapped and not any(
        _same_file(call.args[0], site, context)
        for site in context.once("pickled arrays", lambda: list(_pickling_saves(context)))
    ):
        return None
    encoding = ["encoding='latin1'"] if context.python2 and not call.argument(4, "encoding") else []
    edits = [context.edit.add_argument(call, each) for each in ("allow_pickle=True", *encoding)]
    return [
        fixed("This file holds pickled objects.", edits),
        note("A pickle can run code: load only files that you trust."),
    ]


def _unwraps(use: Node) -> bool:
    parent = use.parent
    if isinstance(parent, n.Subscript) and parent.value is use:
        return parent.index.text == "()"
    return isinstance(parent, n.Attribute) and parent.label == "item"


def _pickling_saves(context: Context) -> Iterator[int]:
    project = context.facts.project
    for number, summary in enumerate(project.summaries):
        if summary.mentioned & {"save", "savez", "savez_compressed"}:
            for call in project.module(number).find(n.Call):
                if context.name(call.func) in _SAVERS and any(
                    _holds_objects(each.value, context) for each in call.arguments[1:] if each.label != "**"
                ):
                    yield call.arguments[0].value.site


def _holds_objects(node: Node, context: Context) -> bool:
    value = context.value(node)
    held = value if value.common("kind") != "list" else context.facts.elements(value)
    if held.of(Instance) or any(each.kind != "list" for each in held.of(Container)) or _is_ragged(value, context):
        return True
    made = [each for each in (node, *context.facts.origins(node)) if isinstance(each, n.Call) and each.args]
    return bool(value.of(Array)) and any(
        "object" in each.arguments[-1].text or _is_ragged(context.value(each.args[0]), context) for each in made
    )


def _same_file(path: Node, site: int, context: Context) -> bool:
    """Unless both are named, and differently."""
    names = [_file_name(each, context) for each in (path, context.facts.project.node(site))]
    return None in names or names[0] == names[1]


def _file_name(path: Node, context: Context) -> str | None:
    spelt = [each.value for part in (path, *context.facts.origins(path)) for each in part.find(n.String)]
    return str(spelt[-1]).rpartition("/")[2].partition(".")[0] or None if spelt else None
