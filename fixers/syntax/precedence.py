"""How tightly an expression binds, and how tightly its place needs it to."""

from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.lexing import CLOSE, END, EOL, OPEN, next_token

BARE, TUPLE, LAMBDA, CONDITIONAL, OR, AND, NOT, COMPARISON, BIT_OR = range(9)
UNARY, POWER, AWAIT, NUMBER, ATOM = range(14, 19)

_BINARY = {"|": BIT_OR, "^": 9, "&": 10, "<<": 11, ">>": 11, "+": 12, "-": 12, "**": POWER}
_BINARY |= dict.fromkeys(("*", "/", "//", "%", "@"), 13)
_FIXED = {n.Lambda: LAMBDA, n.IfExp: CONDITIONAL, n.Compare: COMPARISON, n.Await: AWAIT, n.Number: NUMBER}
_FIXED |= {n.Yield: BARE, n.NamedExpr: BARE}


def precedence(node: Node) -> int:
    """Of the node's own text, without enclosing parentheses."""
    match node:
        case n.BinOp():
            return _BINARY[node.label]
        case n.UnaryOp():
            return NOT if node.label == "not" else UNARY
        case n.BoolOp():
            return OR if node.label == "or" else AND
        case n.Tuple(label=""):
            return TUPLE
        case n.Comprehension(label="bare"):
            return BARE
    return _FIXED.get(type(node), ATOM)


def required(node: Node, bare: bool = False) -> int:
    """What an expression needs to stand in this node's place; with `bare`, in that of its parentheses too."""
    parent = node.parent
    if node.parenthesised and not bare:
        return TUPLE
    match parent:
        case n.Attribute() | n.Call() | n.Await():
            return ATOM
        case n.Subscript():
            return ATOM if node is parent.value else TUPLE
        case n.BinOp(label="**"):
            return AWAIT if node is parent.left else UNARY
        case n.BinOp():
            return precedence(parent) + (node is parent.right)
        case n.UnaryOp():
            return precedence(parent)
        case n.BoolOp() | n.Compare():
            return precedence(parent) + 1
        case n.IfExp():
            return LAMBDA if node is parent.orelse else OR
        case n.ForClause():
            return OR
        case n.Starred():
            return BIT_OR
        case n.String():
            return CONDITIONAL
        case n.Argument(label="", parent=n.Call(arguments=[_])) if precedence(node) == BARE:
            return BARE
        case n.ExprStatement() | n.Assign() | n.AugAssign() | n.Return() | n.For():
            return min(TUPLE, precedence(node))
    return LAMBDA


def in_brackets(node: Node) -> bool:
    """Whether a line may break at this node's place."""
    for parent in node.ancestors():
        match parent:
            case _ if node.parenthesised:
                return True
            case n.Argument() | n.List() | n.Set() | n.Dict() | n.Comprehension() | n.Tuple(label="("):
                return True
            case n.Subscript() if node is parent.index:
                return True
            case n.Statement():
                break
        node = parent
    return False


def breaks_line(text: str) -> bool:
    """Whether an expression's text has a line break that needs brackets around it."""
    depth = position = 0
    while "\n" in text or "\r" in text:
        kind, _, position = next_token(text, position)
        if kind == END or (kind == EOL and not depth):
            return kind == EOL
        depth += (kind == OPEN) - (kind == CLOSE)
    return False
