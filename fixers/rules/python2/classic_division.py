import re
from typing import Any

from fixers.analysis.values import FLOAT, INTEGRAL, Array, Scalar, Unknown
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.rule import Outcome
from fixers.rules.python2.dialect import Python2Rule, has_future, passed_to
from fixers.rules.python2.integer_uses import needs_integer
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

Division = n.BinOp | n.AugAssign

_COUNTS = re.compile(
    r"(?i)(^|_)(n|nb|num|count|size|len|length|dim|width|height|channels|planes|correct|idx|index)(_|$)"
)


class ClassicDivision(Python2Rule):
    """Write `//` where Python 2 divided two integers.

    Without the `division` import, `7 / 2` was 3, for Python's integers and NumPy's alike. Where the operands are not
    known, or the version of Python is not, a result that serves as an index, a size or a bound shows what was meant.
    """

    name = "classic-division"
    labels = ((n.BinOp, "/"), (n.AugAssign, "/="))
    before = "middle = len(rows) / 2"
    after = "middle = len(rows) // 2"

    def transform(self, node: Division, context: Context) -> Outcome:
        if not context.maybe_python2 or has_future(node, "division") or not _may_truncate(node, context):
            return None
        edit = context.edit.operator(node, "/" + node.label)
        if needs_integer(node, context):
            return fixed("The result is used as an integer, which / gave in Python 2.", edit, certain=True)
        if not context.python2 and not context.once(("floors", node.file.path), lambda: _shows_python2(node, context)):
            return None
        whole = [_is_whole(operand, context) for operand in node.children]
        if all(whole):
            done = fixed("Python 2 rounded the quotient of two integers down.", edit)
            advice = "This quotient was rounded down, and still is. Write / if a fraction was meant."
            return [done, note(advice)] if _looks_unintended(node, context) else done
        if all(sure or _perhaps_whole(operand, context) for sure, operand in zip(whole, node.children)):
            return todo("Both operands may be integers, whose quotient Python 2 rounded down. If so, write //.", edit)
        return None


def _operand(node: Node) -> Node:
    """`print (a + b) / 2` is parsed as if it began with a call."""
    return node.args[0] if isinstance(node, n.Call) and node.func.label == "print" and len(node.args) == 1 else node


def _integral(atom: Any) -> bool:
    return atom.type in ("int", "bool") if type(atom) is Scalar else type(atom) is Array and atom.dtype in INTEGRAL


def _may_truncate(node: Node, context: Context) -> bool:
    def possible(atom: Any) -> bool:
        return _integral(atom) or type(atom) is Unknown or (type(atom) is Array and atom.dtype != FLOAT)

    values = [context.value(_operand(operand)) for operand in node.children]
    return all(not value.tensors and (value.unknown or any(map(possible, value.atoms))) for value in values)


def _is_whole(node: Node, context: Context) -> bool:
    value = context.value(node := _operand(node))
    if not value.unknown:
        return value.every(_integral)
    match node:
        case n.Subscript(value=n.Attribute(label="shape") | n.Call(method="size")):
            return not isinstance(node.index, n.Slice)
        case n.Call(method="size" | "numel" | "nelement" | "dim"):
            return True
        case n.BinOp(label="+" | "-" | "*" | "//" | "%" | "/"):
            return all(_is_whole(operand, context) for operand in node.children)
    return False


def _perhaps_whole(node: Node, context: Context) -> bool:
    """A parameter that sometimes gets an integer, or something unknown that is named like a count."""
    value = context.value(node)
    if isinstance(node, n.BinOp):
        return all(_is_whole(each, context) or _perhaps_whole(each, context) for each in node.children)
    key = context.value(node.index).const if isinstance(node, n.Subscript) else None
    if value.unknown and _COUNTS.search(key if isinstance(key, str) else node.label):
        return not any(atom.type == "float" for atom in value.of(Scalar))
    function = node.enclosing(n.FunctionDef)
    is_parameter = function is not None and any(each.name == node.text for each in function.parameters.items)
    accumulated = any(isinstance(origin, n.AugAssign) for origin in context.facts.origins(node))
    return is_parameter and not accumulated and any(map(_integral, value.atoms))


def _shows_python2(node: Node, context: Context) -> bool:
    """One quotient that must be an integer shows that the whole file was written for Python 2."""
    divisions = (each for each in node.file.nodes if isinstance(each, n.BinOp) and each.label == "/")
    return any(
        all(_is_whole(operand, context) for operand in each.children) and needs_integer(each, context)
        for each in divisions
    )


def _looks_unintended(node: Node, context: Context) -> bool:
    call = passed_to(node)
    return context.value(node).const == 0 or (call is not None and context.name(call.func) == "builtins.float")
