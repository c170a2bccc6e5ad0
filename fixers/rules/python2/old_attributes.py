from fixers.analysis.values import Function
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.python2.dialect import under_version_test
from fixers.queries.uses import call_of
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.targets import is_stored

_RENAMED = {f"func_{name}": f"__{name}__" for name in ("name", "code", "defaults", "globals", "doc", "closure")}
_RENAMED |= {"im_func": "__func__", "im_self": "__self__"}


class OldAttributes(Python2Rule):
    """Replace attributes that exceptions, functions and files have lost.

    These are a built-in exception's `message`, a function's `func_name` and its kin, and a file's `xreadlines`.
    """

    name = "old-attributes"
    labels = tuple((n.Attribute, name) for name in (*_RENAMED, "message", "xreadlines"))
    before = "activation = lambda x: x\nlabel = activation.func_name"
    after = "activation = lambda x: x\nlabel = activation.__name__"

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        old, edit = node.label, context.edit
        if (
            not context.python2
            or is_stored(node)
            or under_version_test(node, context)
            or context.facts.defines(node.value, old)
        ):
            return None
        if old == "xreadlines":
            call = call_of(node)
            return fixed("A file is its own iterator.", edit.replace(call, "$file", file=node.value)) if call else None
        if old == "message":
            handler = node.enclosing(n.Handler)
            if (
                handler
                and handler.target.text == node.value.text
                and (context.name(handler.type) or "").startswith("builtins.")
            ):
                return fixed(
                    "Exceptions have no message.",
                    edit.replace(
                        node, "$error.args[0]" if handler.type.text == "KeyError" else "str($error)", error=node.value
                    ),
                )
            return None
        value, renamed = context.value(node.value), edit.rename(node, _RENAMED[old])
        scope = [each for each in node.ancestors() if isinstance(each, n.FunctionDef)][-1:]
        called = any(call.func.text == node.value.text for each in scope for call in each.find(n.Call))
        if value.only(Function) or value.unknown and called:
            return fixed(f"{old} is now {_RENAMED[old]}.", renamed)
        doubtful = value.unknown or value.of(Function)
        return todo(f"If this is a function, its {old} is now {_RENAMED[old]}.", renamed) if doubtful else None
