"""Hold our parser against the running CPython's."""

import ast
import re
import warnings
from collections import Counter

from fixers.syntax import SourceError, parse, parse_module, unparse
from fixers.syntax import nodes as n

KINDS = {
    n.Call: (ast.Call,),
    n.Attribute: (ast.Attribute,),
    n.Subscript: (ast.Subscript,),
    n.BinOp: (ast.BinOp,),
    n.UnaryOp: (ast.UnaryOp,),
    n.BoolOp: (ast.BoolOp,),
    n.Compare: (ast.Compare,),
    n.IfExp: (ast.IfExp,),
    n.Lambda: (ast.Lambda,),
    n.Await: (ast.Await,),
    n.NamedExpr: (ast.NamedExpr,),
    n.Yield: (ast.Yield, ast.YieldFrom),
    n.List: (ast.List,),
    n.Dict: (ast.Dict,),
    n.Set: (ast.Set,),
    n.Assign: (ast.Assign,),
    n.AugAssign: (ast.AugAssign,),
    n.AnnAssign: (ast.AnnAssign,),
    n.Return: (ast.Return,),
    n.Import: (ast.Import,),
    n.ImportFrom: (ast.ImportFrom,),
    n.ExprStatement: (ast.Expr,),
}
OURS = {theirs: ours for ours, kinds in KINDS.items() for theirs in kinds}
PYTHON_2 = re.compile(r"\bprint[\s\\]*([-+\[]|>>)|\bexec[\s\\]*\([^;]*\)[^;]*\bin\b")
"""Both Pythons can read `print [a]` and `exec (a) in d`. We take them as Python 2 meant them."""
NOT_IN_THE_VIEW = ("pattern", "type_params")


def accepted(text):
    """CPython's tree, or None. The compiler is asked too, since the parser leaves it `x = *a` and the like."""
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(text, "<text>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def disagreement(text):
    """What is wrong with our reading of `text`, or None. We may accept more than CPython: Python 2, for one."""
    bare = text.removeprefix("\ufeff")
    tree = None if PYTHON_2.search(bare) else accepted(bare)
    try:
        module = parse_module(text)
    except SourceError as error:
        if not 1 <= error.line <= len(re.split(r"\r\n?|\n", text)):
            return f"no such line: {error}"
        return f"refused: {error}" if tree and "nested too deeply" not in error.cause else None
    if unparse(parse(text)) != text:
        return "no round trip"
    if any(not 0 <= node.outer_start <= node.start <= node.end <= len(text) for node in module.file.nodes):
        return "a node lies outside the text"
    if tree is None:
        return None
    ours, theirs = Counter(_our_outline(module)), Counter(_their_outline(tree, text, len(text) - len(bare)))
    return None if ours == theirs else f"only ours: {[*ours - theirs][:3]}; only CPython's: {[*theirs - ours][:3]}"


def _our_outline(module):
    """Kind, span and depth in blocks. Before 3.12, CPython has no true spans inside an f-string."""
    waiting = [(module, -1, False)]
    while waiting:
        node, depth, quoted = waiting.pop()
        if type(node) in KINDS:
            yield type(node).__name__, depth, None if quoted else (node.start, node.end)
        below = depth + isinstance(node, n.Block), quoted or isinstance(node, n.String)
        waiting += [(child, *below) for child in node.children]


def _their_outline(tree, text, first):
    starts = [first, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]

    def offset(line, column):
        start = starts[line - 1]
        return start + len(text[start : start + column].encode()[:column].decode())

    waiting = [(tree, -1, False)]
    while waiting:
        node, depth, quoted = waiting.pop()
        if type(node) in OURS:
            span = quoted or (offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset))
            yield OURS[type(node)].__name__, depth, None if quoted else span
        for field, value in () if type(node).__name__ == "TypeAlias" else ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and field not in NOT_IN_THE_VIEW:
                    is_elif = isinstance(child, ast.If) and text.startswith(
                        "elif", offset(child.lineno, child.col_offset)
                    )
                    deeper = isinstance(child, ast.stmt) and not is_elif
                    waiting.append((child, depth + deeper, quoted or isinstance(node, ast.JoinedStr)))
