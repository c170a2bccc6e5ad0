from collections.abc import Iterator

from fixers.analysis.values import Array, Container, Instance, Items, Scalar, Stream, Tensor, Value, as_value
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.numbers.ragged_rows import is_ragged, is_used_as_ragged, size_given
from fixers.queries.saved_files.places import Place, places_of, same_file
from fixers.queries.uses import call_of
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
    calls = ("numpy.array", "numpy.asarray", "numpy.asanyarray", "numpy.load")
    before = "sentences = np.array([[4, 8], [15, 16, 23]])"
    after = "sentences = np.array([[4, 8], [15, 16, 23]], dtype=object)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.starred or not call.args:
            return None
        if context.name(call.func) == "numpy.load":
            return _load(call, context)
        rows = context.value(call.args[0])
        if call.argument(1, "dtype") or rows.only(Array, Tensor, Scalar):
            return None
        edit = context.edit.add_argument(call, "dtype=object")
        seen = {it.of_objects for it in context.value(call).of(Array)} if _may_hold_rows(rows, context) else set()
        if seen == {True} or rows.every(lambda atom: is_ragged(as_value(atom), context, surely_at=call)):
            return fixed("Rows of different lengths need dtype=object.", edit)
        doubt = "If these rows differ in length, they now need dtype=object."
        likely = seen - {False} or is_ragged(rows, context) or is_used_as_ragged(call, rows, context)
        if not likely or not context.before("ragged-arrays"):
            return None
        if sizes := _sizes_listed(call.args[0], context):
            return fixed(doubt, context.edit.add_argument(call, f"dtype=object if len(set({sizes})) > 1 else None"))
        return todo(doubt, edit)


def _may_hold_rows(value: Value, context: Context) -> bool:
    """Dicts and instances make an array of objects today too."""
    held = context.facts.elements(value)
    return held.unknown or any(
        type(it) in (Array, Items, Stream) or getattr(it, "kind", "") == "list" for it in held.atoms
    )


def _sizes_listed(rows: Node, context: Context) -> str | None:
    """The list of the rows' lengths, where the code has one."""
    match rows:
        case n.Comprehension(clauses=[n.ForClause(iterable=n.Name() as sizes, conditions=[], target=size)]):
            listed = context.value(sizes).only(Container, Items) and context.facts.elements(context.value(sizes)).is_int
            given = size_given(rows.element, context)
            return sizes.label if listed and given and given.text == size.text else None
    return None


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
    if held.of(Instance) or any(each.kind != "list" for each in held.of(Container)) or is_ragged(value, context):
        return True
    made = [each for each in (node, *context.facts.origins(node)) if isinstance(each, n.Call) and each.args]
    return bool(value.of(Array)) and any(
        _is_object_dtype(each.arguments[-1].value, context) or is_ragged(context.value(each.args[0]), context)
        for each in made
    )
