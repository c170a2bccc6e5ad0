from collections.abc import Iterator

from fixers.analysis.values import Instance
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import Proposal, fixed, todo
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_RENAMED = {"__nonzero__": "__bool__", "__div__": "__truediv__", "__rdiv__": "__rtruediv__", "__idiv__": "__itruediv__"}
_COMPARISONS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}


class SpecialMethods(Python2Rule):
    """Give a class the special methods that Python 3 looks for.

    It ignores `next`, `__nonzero__`, `__div__`, `__cmp__` and `__metaclass__`, and makes a class that defines `__eq__`
    unhashable. The old names stay where other code may call them.
    """

    name = "special-methods"
    kinds = (n.ClassDef,)
    before = "class Meter:\n    def __nonzero__(self):\n        return self.count > 0\nmeter = Meter()"
    after = "class Meter:\n    def __bool__(self):\n        return self.count > 0\nmeter = Meter()"

    def transform(self, cls: n.ClassDef, context: Context) -> Outcome:
        return _proposals(cls, context) if context.maybe_python2 else None


def _proposals(cls: n.ClassDef, context: Context) -> Iterator[Proposal]:
    methods = cls.methods
    assigned = {t.label: each for each in cls.body.statements if isinstance(each, n.Assign) for t in each.targets}
    has = methods.keys() | assigned.keys()
    for old, new in _RENAMED.items():
        if old in methods and new not in has:
            called = old in context.facts.project.mentioned
            edit = (
                _after(methods[old], [f"{new} = {old}"], context)
                if called
                else context.edit.rename(methods[old].name, new)
            )
            fails_today = old != "__nonzero__" and all(base.text == "object" for base in cls.bases.arguments)
            yield _revived(f"Python 3 calls {new}, not {old}.", edit, methods[old].name, context, fails_today)
    if "next" in methods and "__next__" not in has and _is_iterator(cls, context):
        edit = _after(methods["next"], ["__next__ = next"], context)
        yield fixed("An iterator's method is __next__.", edit, at=methods["next"].name)
    if "__cmp__" in methods and (missing := [name for name in _COMPARISONS if name not in has]):
        unit = (
            methods["__cmp__"]
            .file.indent_at(methods["__cmp__"].body.start)
            .removeprefix(cls.file.indent_at(methods["__cmp__"].start))
            or "    "
        )
        lines = [
            f"def {name}(self, other):\n{unit}return self.__cmp__(other) {_COMPARISONS[name]} 0" for name in missing
        ]
        if "__hash__" not in has and "__eq__" not in has:
            lines.append("__hash__ = object.__hash__")
        compared = methods["__cmp__"]
        yield _revived("Python 3 ignores __cmp__.", _after(compared, lines, context), compared.name, context)
    if not context.python2:
        return
    if "__eq__" in methods and "__hash__" not in has and [base.text for base in cls.bases.arguments] == ["object"]:
        edit = _after(methods["__eq__"], ["__hash__ = object.__hash__"], context)
        yield fixed("A class that defines __eq__ is no longer hashable by itself.", edit, at=methods["__eq__"].name)
    if "__getslice__" in methods:
        yield todo("Python 3 ignores __getslice__. Make __getitem__ take a slice.", at=methods["__getslice__"].name)
    if (statement := assigned.get("__metaclass__")) and not any(each.label for each in cls.bases.arguments):
        yield fixed("The metaclass is a keyword of the class.", _metaclass(cls, statement, context), at=statement)


def _revived(message: str, edit: Edit, at: Node, context: Context, fails_today: bool = False) -> Proposal:
    """In a program for Python 3, the method was never called."""
    if context.python2 or fails_today:
        return fixed(message, edit, at=at)
    return todo(f"{message} That matters if the code is for Python 2; say so with --from-python.", edit, at=at)


def _is_iterator(cls: n.ClassDef, context: Context) -> bool:
    if len(cls.methods["next"].parameters.items) != 1 and not context.python2:
        return False
    if start := cls.methods.get("__iter__"):
        return any(each.value.text == "self" for each in start.find(n.Return))
    stops = any(context.name(each) == "builtins.StopIteration" for each in cls.methods["next"].find(n.Name))
    return context.python2 and (stops or _inherits_iter(cls, context) or _stepped(cls, context))


def _inherits_iter(cls: n.ClassDef, context: Context) -> bool:
    return any(context.facts.defines(base.value, "__iter__") for base in cls.bases.arguments)


def _stepped(cls: n.ClassDef, context: Context) -> bool:
    """Whether an instance is returned by an `__iter__`, or given to `next`."""
    for maker in context.facts.callers(cls) or [
        call for call in cls.file.nodes if any(it.cls.site == cls.site for it in context.value(call).of(Instance))
    ]:
        for place in context.facts.appearances(maker):
            function, call = place.enclosing(n.FunctionDef), place.enclosing(n.Call)
            if isinstance(place.parent, n.Return) and function and function.label == "__iter__":
                return True
            if call and context.name(call.func) == "builtins.next":
                return True
    return False


def _after(method: Node, paragraphs: list[str], context: Context) -> Edit:
    file = method.file
    newline, indent, end = file.newline_at(method.start), file.indent_at(method.start), file.line_end(method.end)
    text = "".join(newline * 2 + indent + each.replace("\n", newline + indent) for each in paragraphs)
    return context.edit.splice(method, end, end, text)


def _metaclass(cls: n.ClassDef, statement: n.Assign, context: Context) -> list[Edit]:
    bases, keyword = cls.bases, f"metaclass={statement.value.text}"
    if bases.arguments:
        end = bases.arguments[-1].end
        return [context.edit.splice(cls, end, end, f", {keyword}"), context.edit.delete(statement)]
    return [context.edit.splice(cls, bases.start, bases.end, f"({keyword})"), context.edit.delete(statement)]
