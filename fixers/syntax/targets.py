"""Tell an expression that is written to from one that is read."""

from typing import Any

from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_DISPLAYS = frozenset({n.Tuple, n.List, n.Starred})
_WITH_TARGET = frozenset(
    {n.AugAssign, n.AnnAssign, n.For, n.ForClause, n.NamedExpr, n.Parameter, n.WithItem, n.Handler}
)
_BINDERS = _WITH_TARGET | {n.Assign, n.FunctionDef, n.ClassDef, n.Keyword, n.Alias}


def is_stored(node: Node) -> bool:
    """Whether the expression is a target: assigned to, bound or deleted."""
    parent: Any = node.parent
    while (kind := type(parent)) in _DISPLAYS:
        node, parent = parent, parent.parent
    if kind not in _BINDERS:
        return False
    if kind is n.Assign:
        return node is not parent.children[-1]
    if kind in _WITH_TARGET:
        return node is parent.target
    if kind is n.Keyword:
        return parent.label in ("del", "global", "nonlocal", "type")
    return kind is n.Alias or node is parent.name
