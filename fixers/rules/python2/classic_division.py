from typing import Any

from fixers.analysis.values import FLOAT, INTEGRAL, Array, Scalar, Unknown
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.numbers.integer_uses import always_needs_integer, needs_integer
from fixers.queries.python2.dialect import has_future
from fixers.queries.uses import call_taking
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

Division = n.BinOp | n.AugAssign


class ClassicDivision(Python2Rule):
    """Write `//` where Python 2 divided two integers.

    Without the `division` import, `7 / 2` was 3, for Python's integers and NumPy's alike. Where the operands are not
    known, or the version of Python is not, a result that serves as an index, a size or a bound shows what was meant.
    Without such proof, a quotient of values that may both be integers is a to-do.
    """

    name = "classic-division"
    labels = ((n.BinOp, "/"), (n.AugAssign, "/="))
    before = "middle = len(rows) / 2"
    after = "middle = len(rows) // 2"

    def transform(self, node: Division, context: Context) -> Outcome:
        if not context.maybe_python2 or has_future(node, "division") or not _may_truncate(node, context):
            return None
        edit = context.edit.operator(node, "/" + node.label)
        floats = any(_is_fraction(atom) for operand in node.children for atom in context.value(operand).atoms)
        if not floats and always_needs_integer(node, context):
            return fixed("The result is used as an integer, which / gave in Python 2.", edit, certain=True)
        whole = [_is_whole(operand, context) for operand in node.children]
        if context.python2 and all(whole):
            done = fixed("Python 2 rounded the quotient of two integers down.", edit)
            advice = "This quotient was rounded down, and still is. Write / if a fraction was meant."
            return [done, note(advice)] if _looks_unintended(node, context) else done
        doubt = "Both operands may be integers, whose quotient Python 2 rounded down. If so, write //."
        if needs_integer(node, context):
            return todo(f"The result may be used as an integer. {doubt}", edit)
        if context.python2:
            perhaps = all(sure or _perhaps_whole(operand, context) for sure, operand in zip(whole, node.children))
            return todo(doubt, edit) if perhaps and not _is_no_plain_number(node, context) else None
        if all(whole) and context.once(("floors", node.file.path), lambda: _shows_python2(node, context)):
            return todo(
                "Another quotient suggests Python 2, which rounded this one down. Say so with --from-python.", edit
            )
        return None


def _operand(node: Node) -> Node:
    """`print (a + b) / 2` is parsed as if it began with a call."""
    return node.args[0] if isinstance(node, n.Call) and node.func.label == "print" and len(node.args) == 1 else node


def _integral(atom: Any) -> bool:
    return atom.type in ("int", "bool") if type(atom) is Scalar else type(atom) is Array and atom.dtype in INTEGRAL


def _is_fraction(atom: Any) -> bool:
    return atom.type == "float" if type(atom) is Scalar else type(atom) is Array and atom.dtype == FLOAT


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
    """A parameter that sometimes gets an integer, or something unknown that nothing shows to be a fraction."""
    value = context.value(node)
    if isinstance(node, n.BinOp):
        return all(_is_whole(each, context) or _perhaps_whole(each, context) for each in node.children)
    dtype = node.arg(None, "dtype") if isinstance(node, n.Call) else None
    if dtype and "float" in str(context.name(dtype) or context.value(dtype).const):
        return False
    if value.unknown:
        return not any(map(_is_fraction, value.atoms)) and not _is_no_plain_number(node, context)
    function = node.enclosing(n.FunctionDef)
    is_parameter = function is not None and any(each.name == node.text for each in function.parameters.items)
    accumulated = any(isinstance(origin, n.AugAssign) for origin in context.facts.origins(node))
    return is_parameter and not accumulated and any(map(_integral, value.atoms))


def _is_no_plain_number(node: Node, context: Context) -> bool:
    """Its methods are called, or it is cut along several axes: it is a tensor, or an array of unknown dtype."""
    made = [each for each in context.facts.origins(node) or [node] if not context.facts.callees(each)]
    if any(
        isinstance(each, n.Subscript) and isinstance(each.index, n.Tuple) and any(each.index.find(n.Slice))
        for each in made
    ):
        return True
    return any(isinstance(use.parent, n.Attribute) for each in made for use in context.facts.uses(each))


def _shows_python2(node: Node, context: Context) -> bool:
    """One quotient that must be an integer shows that the whole file was written for Python 2."""
    divisions = (each for each in node.file.nodes if isinstance(each, n.BinOp) and each.label == "/")
    return any(
        all(_is_whole(operand, context) for operand in each.children) and always_needs_integer(each, context)
        for each in divisions
    )


def _looks_unintended(node: Node, context: Context) -> bool:
    call = call_taking(node)
    return context.value(node).const == 0 or (call is not None and context.name(call.func) == "builtins.float")
