"""Tell an expression that is written to from one that is read."""

from fixers.syntax import nodes as n
from fixers.syntax.base import Node


def is_stored(node: Node) -> bool:
    """Whether the expression is a target: assigned to, bound or deleted."""
    parent = node.parent
    while type(parent) in (n.Tuple, n.List, n.Starred):
        assert parent is not None
        node, parent = parent, parent.parent
    match parent:
        case n.Assign():
            return node is not parent.value
        case n.AugAssign() | n.AnnAssign() | n.For() | n.ForClause() | n.NamedExpr() | n.Parameter():
            return node is parent.target
        case n.WithItem() | n.Handler():
            return node is parent.target
        case n.FunctionDef() | n.ClassDef():
            return node is parent.name
        case n.Keyword():
            return parent.label in ("del", "global", "nonlocal", "type")
    return type(parent) is n.Alias
