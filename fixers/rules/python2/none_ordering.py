from fixers.analysis.scopes import scope_of
from fixers.analysis.values import NOTHING
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.purity import Cost, can_repeat
from fixers.queries.uses import is_condition
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_ORDERS = ("<", "<=", ">", ">=")
_MESSAGE = "None was smaller than any number in Python 2, and cannot be ordered now."


class NoneOrdering(Python2Rule):
    """Test for `None` before ordering a value that starts as `None`.

    In Python 2 `None` was smaller than everything, which made it a common first value for a best score.
    """

    name = "none-ordering"
    labels = tuple((n.Compare, operator) for operator in _ORDERS)
    calls = ("builtins.max",)
    before = "best = None\nfor score in scores:\n    if score > best:\n        best = score"
    after = "best = None\nfor score in scores:\n    if best is None or score > best:\n        best = score"

    def transform(self, node: n.Compare | n.Call, context: Context) -> Outcome:
        operands = node.args if isinstance(node, n.Call) else node.children
        if not context.maybe_python2 or len(operands) != 2:
            return None
        empty = [each for each in operands if _starts_as_none(each, context)]
        if len(empty) != 1 or (isinstance(node, n.Call) and len(node.arguments) != 2):
            return None
        edit, maybe, other = context.edit, empty[0], operands[empty[0] is operands[0]]
        if maybe.text == "None":
            return fixed(_MESSAGE, edit.replace(maybe, "float('-inf')"))
        if isinstance(node, n.Call):
            return fixed(_MESSAGE, edit.wrap(node, "$other if $maybe is None else $it", other=other, maybe=maybe.text))
        holds = (maybe is node.left) == node.label.startswith("<")
        if can_repeat(other, context, Cost.ARITHMETIC):
            guard = edit.wrap(
                node, "$maybe is None or $it" if holds else "$maybe is not None and $it", maybe=maybe.text
            )
        else:  # the other side must still run
            guard = edit.wrap(maybe, "float('-inf') if $maybe is None else $it", maybe=maybe.text)
        if holds or context.python2:
            return fixed(_MESSAGE, guard)
        return todo(f"{_MESSAGE} In Python 2 this test never held while {maybe.text} was None.", guard)


def _starts_as_none(node: Node, context: Context) -> bool:
    """It is set to None nearby, that None can get here, and the code never asks about it."""
    if node.text == "None":
        return True
    if NOTHING not in context.value(node).atoms or not can_repeat(node, context, Cost.ARITHMETIC):
        return False
    scope = scope_of(node)
    if any(each.label == node.label and each.text == node.text and _is_tested(each) for each in scope.walk()):
        return False
    if not context.python2 and not isinstance(node, n.Name):
        return False
    home = node.enclosing(n.ClassDef) if isinstance(node, n.Attribute) else scope
    for assignment in (home or scope).find(n.Assign):
        for target in assignment.targets:
            pairs = (
                zip(target.children, assignment.value.children)
                if isinstance(target, n.Tuple)
                else [(target, assignment.value)]
            )
            if any(left.text == node.text and right.text == "None" for left, right in pairs):
                return context.python2 or context.value(node).is_none or _in_loop_that_sets(node)
    return False


def _is_tested(node: Node) -> bool:
    parent = node.parent
    asked = isinstance(parent, n.Compare) and parent.label not in _ORDERS and parent.right.text == "None"
    return asked or isinstance(parent, n.BoolOp) or is_condition(node)


def _in_loop_that_sets(node: Node) -> bool:
    """`if score > best: best = score` fails on its first pass in Python 3."""
    owner = node.enclosing(n.Branch, n.Assign)
    return owner is not None and any(
        node.text in (t.text for t in each.targets)
        or any(node.text == name.text for t in each.targets for name in t.children)
        for each in owner.find(n.Assign)
    )
