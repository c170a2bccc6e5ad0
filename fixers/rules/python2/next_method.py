from fixers.analysis.values import Instance, Object, Ref, Stream
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome
from fixers.rules.python2.dialect import Python2Rule, made_by, under_version_test
from fixers.syntax import nodes as n

_STILL_HAVE_NEXT = ("tarfile.", "lmdb.", "tkinter.", "PyQt", "PySide")


class NextMethod(Python2Rule):
    """Call `next(iterator)`, since iterators have no `next` method.

    Generators and files lost it in Python 3, and a DataLoader's iterator in torch 1.13. A class that defines a `next`
    of its own keeps its callers.
    """

    name = "next-method"
    methods = ("next",)
    before = "images, labels = iter(loader).next()"
    after = "images, labels = next(iter(loader))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        receiver = call.receiver
        if receiver is None or call.arguments or under_version_test(call) or receiver.text.startswith("super("):
            return None
        value = context.value(receiver)
        makers = [name for name, _ in made_by(receiver, context)] + [each.name for each in value.of(Object)]
        if (
            value.of(Ref)
            and context.name(receiver) != "sys.stdin"
            or any(m.startswith(_STILL_HAVE_NEXT) for m in makers)
        ):
            return None
        if receiver.label.endswith("cursor") or any(each.method == "cursor" for _, each in made_by(receiver, context)):
            return None
        edit = context.edit.replace(call, "next($it)", it=receiver)
        if not context.facts.defines(receiver, "next"):
            return fixed("Iterators have no next method.", edit)
        if value.of(Stream) or (not value.of(Instance) and "iter" in receiver.label.lower()):
            return todo("This may be an iterator, which has no next method now, or a class with its own.", edit)
        return None
