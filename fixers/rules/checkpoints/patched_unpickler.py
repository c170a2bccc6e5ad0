from collections.abc import Iterator

from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.uses import call_of, mentioning
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_TRUST = "With a pickle_module, a file can run code. Load only files that you trust."
_WHY = "torch.load now derives a class from pickle.Unpickler, so that cannot be a function."


class PatchedUnpickler(Rule):
    """Give `torch.load` the encoding that a patched `pickle.Unpickler` used to supply.

    Before it had an `encoding`, files from Python 2 were read by wrapping the unpickler in a `partial`. That now fails.
    """

    name = "patched-unpickler"
    labels = ((n.Attribute, "Unpickler"),)
    before = """
        import functools, pickle
        pickle.Unpickler = functools.partial(pickle.Unpickler, encoding='latin1')
        state = torch.load('old.pth', pickle_module=pickle)
    """
    after = """
        import pickle
        state = torch.load('old.pth', pickle_module=pickle, encoding='latin1')
    """

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        patch = _patch(node, context)
        loads = [
            call for it in mentioning("load", context) if context.name(it) == "torch.load" and (call := call_of(it))
        ]
        if not patch or not loads:
            return None
        given = patch.value.arguments[1:] if isinstance(patch.value, n.Call) else []
        plain = given and all(it.label in ("encoding", "errors") and isinstance(it.value, n.String) for it in given)
        if not plain or any(call.starred for call in loads) or [*_readers("Unpickler", context)]:
            return todo(f"{_WHY} Remove this patch, and pass its arguments to torch.load.")
        edits = [context.edit.delete(patch)]
        for call in loads:
            lacking = [it.text for it in given if not call.argument(None, it.label)]
            edits += [context.edit.add_argument(call, ", ".join(lacking))] if lacking else []
        if not [*_readers("load", context)]:
            twins = (_patch(it, context) for it in node.file.nodes if it.label == "load")
            edits += [context.edit.delete(twin) for twin in twins if twin]
        return [fixed(_WHY, edits), *(note(_TRUST, at=call) for call in loads if call.arg(2, "pickle_module"))]


def _patch(target: Node, context: Context) -> n.Assign | None:
    """`pickle.f = partial(pickle.f, ...)`, or a lambda."""
    match target.parent:
        case n.Assign(targets=[n.Attribute() as only]) as assign if only is target and _is_pickle(only, context):
            wraps = isinstance(assign.value, n.Call) and context.name(assign.value.func) == "functools.partial"
            return assign if wraps or isinstance(assign.value, n.Lambda) else None
    return None


def _is_pickle(member: n.Attribute, context: Context) -> bool:
    return context.name(member.value) == "pickle"


def _readers(name: str, context: Context) -> Iterator[Node]:
    """The project's own uses of this member of pickle, which the patch serves too."""
    for each in mentioning(name, context):
        assign = each.enclosing(n.Assign)
        ours = _is_pickle(each, context) if isinstance(each, n.Attribute) else context.name(each) == f"pickle.{name}"
        if ours and not (assign and _patch(assign.targets[0], context)):
            yield each
