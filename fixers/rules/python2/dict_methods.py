from fixers.analysis.values import Class, Container, ProjectModule, Ref
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.python2.dialect import under_version_test
from fixers.queries.uses import call_taking
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_RENAMED = {f"{prefix}{name}": name for prefix in ("iter", "view") for name in ("items", "keys", "values")}


class DictMethods(Python2Rule):
    """Replace `has_key`, `iteritems` and their kin.

    pandas dropped its `iteritems` too. A class that defines such a method itself keeps it, and so does `six`.
    """

    name = "dict-methods"
    methods = (*_RENAMED, "has_key")
    before = "new = [k for k, v in counts.iteritems() if not vocab.has_key(k)]"
    after = "new = [k for k, v in counts.items() if k not in vocab]"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        owner, old, edit = call.receiver, call.method or "", context.edit
        if owner is None or under_version_test(call, context):
            return None
        if context.facts.defines(owner, old):
            value = context.value(owner)
            doubt = f"If this is a dict, it has no {old} now. A class of the project has its own."
            return todo(doubt) if value.unknown or value.of(Container) else None
        if context.value(owner).only(ProjectModule, Class) or (
            context.value(owner).only(Ref) and old != "has_key" and call.arguments
        ):
            return None
        if old == "has_key":
            if len(call.args) != 1:
                return None
            negated = isinstance(call.parent, n.UnaryOp) and call.parent.label == "not"
            whole, template = (call.parent, "$key not in $owner") if negated else (call, "$key in $owner")
            return fixed(
                "Test for a key with in.", edit.replace(whole or call, template, key=call.args[0], owner=owner)
            )
        if call.arguments:
            return None
        edits = [edit.rename(call.func, _RENAMED[old])]
        if old.startswith("iter") and any(_advanced(use, context) for use in {call, *context.facts.uses(call)}):
            edits.append(edit.wrap(call, "iter($it)"))
        return fixed(f"{old} is now {_RENAMED[old]}.", edits)


def _advanced(use: Node, context: Context) -> bool:
    call = call_taking(use)
    stepped = call is not None and context.name(call.func) in ("builtins.next", "itertools.islice")
    return stepped or (isinstance(use.parent, n.Attribute) and use.parent.label == "next")
