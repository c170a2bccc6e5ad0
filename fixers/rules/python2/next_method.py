from fixers.analysis.values import Instance, Object, Ref, Stream
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.origins import calls_behind
from fixers.queries.python2.dialect import under_version_test
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_STILL_HAVE_NEXT = ("tarfile.", "lmdb.", "tkinter.", "PyQt", "PySide")
_MAKE_ITERATORS = ("builtins.", "itertools.", "csv.", "os.walk", "glob.iglob", "re.finditer")
_ITERATE = ("__iter__", "iteritems", "iterkeys", "itervalues", "parameters", "children", "modules", "iterrows")


class NextMethod(Python2Rule):
    """Call `next(iterator)`, since iterators have no `next` method.

    Generators and files lost it in Python 3, and a DataLoader's iterator has since. A class that defines a `next`
    of its own keeps its callers. A value of unknown kind gets a to-do, since a database's cursor has a `next` too.
    """

    name = "next-method"
    methods = ("next",)
    before = "images, labels = iter(loader).next()"
    after = "images, labels = next(iter(loader))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        receiver = call.receiver
        if (
            receiver is None
            or call.arguments
            or under_version_test(call, context)
            or receiver.text.startswith("super(")
        ):
            return None
        value, edit = context.value(receiver), context.edit.replace(call, "next($it)", it=receiver)
        made = [(name, each) for name, each in calls_behind(receiver, context) if not context.facts.callees(each)]
        makers = [name for name, _ in made] + [each.name for each in value.of(Object)]
        if any(name.startswith(_STILL_HAVE_NEXT) for name in makers) or any(
            each.method == "cursor" for _, each in made
        ):
            return None
        if value.of(Ref) and context.name(receiver) != "sys.stdin":
            return None
        own = context.facts.defines(receiver, "next")
        if own and value.only(Instance):
            return None
        if value.only(Stream, Ref) or context.facts.is_a(receiver, "io.") or _is_made_as_iterator(receiver, context):
            return fixed("Iterators have no next method.", edit)
        return todo("If this is an iterator, it has no next method now. Some classes have their own.", edit)


def _is_made_as_iterator(node: Node, context: Context) -> bool:
    def makes_one(origin: Node) -> bool:
        if not isinstance(origin, n.Call):
            return context.value(origin).is_none or isinstance(origin, n.Comprehension)
        name = context.name(origin.func) or ""
        return name.startswith(_MAKE_ITERATORS) or origin.method in _ITERATE or context.value(origin).only(Stream)

    origins = context.facts.origins(node) or [node]
    return all(makes_one(each) for each in origins if len(origins) == 1 or not context.facts.callees(each))
