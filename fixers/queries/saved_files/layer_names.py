"""The names under which code registers layers, which become the keys of checkpoints."""

import re
from collections.abc import Iterator

from fixers.queries.control_flow import bound_to
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

REGISTERS = ("add_module", "register_buffer", "register_parameter")
FIELD = r"\{[^}]*\}|%[\d.]*[a-z]"


def names_in_sequential(call: n.Call) -> list[Node]:
    pairs = (it for arg in call.args[:1] for it in (bound_to(arg) or arg).find(n.Tuple))
    return [it.children[0] for it in pairs if len(it.children) == 2 and type(it.parent) is n.List]


def layer_names(module: n.Module) -> Iterator[str]:
    """With `*` for a part that is computed."""
    for call in module.find(n.Call):
        if call.func.label == "Sequential":
            yield from map(_template, names_in_sequential(call))
        elif call.method in REGISTERS:
            yield from map(_template, call.args[:1])


def _template(name: Node) -> str:
    match name:
        case n.String():
            return re.sub(FIELD, "*", name.text[len(name.label) :].strip("'\""))
        case n.BinOp(label="+"):
            return re.sub(r"\*+", "*", _template(name.left) + _template(name.right))
        case n.BinOp(label="%"):
            return _template(name.left)
        case n.Call(method="format", receiver=n.String() as text):
            return _template(text)
    return "*"
