from collections.abc import Iterable

from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored


class SuperArguments(Python2Rule):
    """Write `super()` where it means the same as `super(Class, self)`.

    It stays if it names another class, lies in a nested function or a comprehension, or if the class is decorated or
    either name is bound again.
    """

    name = "super-arguments"
    calls = ("builtins.super",)
    before = """
        class Net(nn.Module):
            def __init__(self):
                super(Net, self).__init__()
    """
    after = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        method = call.enclosing(n.FunctionDef, n.Lambda, n.Comprehension, n.ClassDef)
        if len(call.args) != 2 or call.func.label != "super" or not isinstance(method, n.FunctionDef):
            return None
        owner = method.parent.parent if method.parent else None
        parameters = method.parameters.items
        if not isinstance(owner, n.ClassDef) or owner.decorators or not parameters or parameters[0].label:
            return None
        if [arg.text for arg in call.args] != [owner.label, parameters[0].name] or not method.body.contains(call):
            return None
        bound = context.once(("stored names", call.file.path), lambda: _rebound(call.file.of(n.Name)))
        if owner.label in bound or parameters[0].name in _rebound(method.body.find(n.Name)):
            return None
        return fixed("super needs no arguments here.", context.edit.replace(call, "super()"))


def _rebound(names: Iterable[n.Name]) -> set[str]:
    return {name.label for name in names if not isinstance(name.parent, n.ClassDef) and is_stored(name)}
