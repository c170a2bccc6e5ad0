from collections.abc import Iterator

from fixers.analysis.values import Array, Container, Instance, Items, Scalar, Value, as_value
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.saved_files.places import Place, places_of, same_file
from fixers.queries.uses import call_of, call_taking
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_SAVERS = ("numpy.save", "numpy.savez", "numpy.savez_compressed")


class ObjectArrays(Rule):
    """Ask for arrays of objects, which NumPy no longer makes or loads by itself.

    Rows of different lengths need `dtype=object`. `np.load` needs `allow_pickle=True` for a file that holds a dict or
    such rows; it is added where the code takes a dict out of the result, or where the project saves objects to that
    very file. Where either is only likely, it is a to-do.
    """

    name = "object-arrays"
    calls = ("numpy.array", "numpy.asarray", "numpy.load")
    before = "sentences = np.array([[4, 8], [15, 16, 23]])"
    after = "sentences = np.array([[4, 8], [15, 16, 23]], dtype=object)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.starred or not call.args:
            return None
        if context.name(call.func) == "numpy.load":
            return _load(call, context)
        rows = context.value(call.args[0])
        if call.argument(1, "dtype") or not _is_ragged(rows, context):
            return None
        edit = context.edit.add_argument(call, "dtype=object")
        if rows.every(lambda atom: _is_ragged(as_value(atom), context, surely_at=call)):
            return fixed("Rows of different lengths need dtype=object.", edit)
        doubt = "If these rows differ in length, they now need dtype=object."
        if not context.before("ragged-arrays"):
            return None
        if sizes := _sizes_listed(call.args[0], context):
            return fixed(doubt, context.edit.add_argument(call, f"dtype=object if len(set({sizes})) > 1 else None"))
        return todo(doubt, edit)


def _sizes_listed(rows: Node, context: Context) -> str | None:
    """The list of the rows' lengths, where the code has one."""
    match rows:
        case n.Comprehension(clauses=[n.ForClause(iterable=n.Name() as sizes, conditions=[], target=size)]):
            listed = context.value(sizes).only(Container, Items) and context.facts.elements(context.value(sizes)).is_int
            given = _size_given(rows.element, context)
            return sizes.label if listed and given and given.text == size.text else None
    return None


def _length(value: Value, context: Context) -> int | str | None:
    """`number` for a number, `some` for a sequence of unknown length, None if not even that is known."""
    if value.only(Scalar):
        return "number"
    if (known := context.facts.items(value)) is not None:
        return len(known)
    if value.is_array and value.rank:
        return (value.shape or [None])[0] or "some"
    return "some" if value.only(Container, Items) else None


def _is_ragged(value: Value, context: Context, depth: int = 3, surely_at: Node | None = None) -> bool:
    """Whether it may be, or whether it is so where that call gets it."""
    if not depth or not value.only(Container, Items):
        return False
    rows = context.facts.items(value)
    if rows is None:
        row = context.facts.elements(value)
        made = context.facts.makers(row)
        return any(_length_varies(it, context, surely_at) for it in made) or _is_ragged(
            row, context, depth - 1, surely_at
        )
    lengths = {_length(row, context) for row in rows} - {None}
    if len(lengths - {"some"}) > 1 or lengths == {"number", "some"}:
        return True
    return any(_is_ragged(row, context, depth - 1, surely_at) for row in rows)


def _length_varies(row: Node, context: Context, surely_at: Node | None) -> bool:
    """Whether a row is made in a loop, with the loop's variable or a fresh draw for its length."""
    loop = row.enclosing(n.Comprehension, n.For)
    size = _size_given(row, context)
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
    saves = context.once("pickled arrays", lambda: list(_pickling_saves(context)))
    answers = {same_file(places_of(call.args[0], context), places) for places in saves}
    unwrapped = [use.parent for use in {call, *context.facts.uses(call)} if use.parent and _unwraps(use)]
    encoding = ["encoding='latin1'"] if context.python2 and not call.argument(4, "encoding") else []
    edits = [context.edit.add_argument(call, each) for each in ("allow_pickle=True", *encoding)]
    if True in answers or any(_is_collection(call_of(each) or each, context) for each in unwrapped):
        advice = "A pickle can run code: load only files that you trust."
        return [fixed("This file holds pickled objects.", edits), note(advice)]
    if (unwrapped or None in answers) and context.before("numpy-load-pickles"):
        return todo("If this file holds a dict or rows of different lengths, and you trust it, allow pickles.", edits)
    return None


def _is_collection(node: Node, context: Context) -> bool:
    """Whether it is used as no number or string could be."""

    def shows(use: Node) -> bool:
        match parent := use.parent:
            case n.Subscript():
                return use is parent.value and not isinstance(parent.index, n.Slice | n.Number)
            case n.Attribute():
                return parent.label.removeprefix("iter") in ("keys", "values", "items", "get", "has_key")
            case n.Compare(label="==", right=n.Dict()) | n.Argument(label="**"):
                return True
        return False

    return any(map(shows, {node, *context.facts.uses(node)}))


def _unwraps(use: Node) -> bool:
    parent = use.parent
    if isinstance(parent, n.Subscript) and parent.value is use:
        return parent.index.text == "()"
    return isinstance(parent, n.Attribute) and parent.label == "item"


def _pickling_saves(context: Context) -> Iterator[list[Place]]:
    project = context.facts.project
    for number, summary in enumerate(project.summaries):
        if summary.mentioned & {"save", "savez", "savez_compressed"}:
            for call in project.module(number).find(n.Call):
                if context.name(call.func) in _SAVERS and any(
                    _holds_objects(each.value, context) for each in call.arguments[1:] if each.label != "**"
                ):
                    given = places_of(call.arguments[0].value, context)
                    ending = ".npy" if context.name(call.func) == "numpy.save" else ".npz"
                    yield [place if "." in place.name else _extended(place, ending) for place in given]


def _extended(place: Place, ending: str) -> Place:
    """NumPy adds its ending to a name that lacks it. A name that is not known may have it already."""
    *first, last = place.pieces
    return Place((*first, last + ending)) if isinstance(last, str) else place


def _is_object_dtype(node: Node, context: Context) -> bool:
    return (context.name(node) or context.value(node).const) in ("builtins.object", "numpy.object", "object", "O")


def _holds_objects(node: Node, context: Context) -> bool:
    value = context.value(node)
    held = value if value.common("kind") != "list" else context.facts.elements(value)
    if held.of(Instance) or any(each.kind != "list" for each in held.of(Container)) or _is_ragged(value, context):
        return True
    made = [each for each in (node, *context.facts.origins(node)) if isinstance(each, n.Call) and each.args]
    return bool(value.of(Array)) and any(
        _is_object_dtype(each.arguments[-1].value, context) or _is_ragged(context.value(each.args[0]), context)
        for each in made
    )
