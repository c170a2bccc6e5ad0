from fixers.analysis.values import Object
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.rules.python2.dialect import Python2Rule, call_of, under_version_test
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
    before = "label = activation.func_name"
    after = "label = activation.__name__"

    def transform(self, node: n.Attribute, context: Context) -> Outcome:
        old, edit = node.label, context.edit
        if not context.python2 or is_stored(node) or under_version_test(node) or context.facts.defines(node.value, old):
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
        if node.value.label in ("args", "opt", "self") or context.value(node.value).of(Object):
            return None
        return fixed(f"{old} is now {_RENAMED[old]}.", edit.rename(node, _RENAMED[old]))
