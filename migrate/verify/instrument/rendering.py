"""Rebuild a file's text from the leaves up, with some kinds of node written anew on the same lines."""

import re
from collections.abc import Callable
from typing import Any

from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_COMMENT = re.compile(r"#[^\r\n]*")
_BREAK = re.compile(r"\r\n?|\n")


class Renderer:
    """A method named after a kind of node, such as `on_Call`, gives the new text of such nodes."""

    def __init__(self, module: n.Module) -> None:
        self.module, self.source = module, module.file.text
        self.done: dict[Node, str] = {}

    def render(self) -> str:
        kept = {inner for node in self.module.walk() if self.stays(node) for inner in node.walk()}
        for node in reversed(list(self.module.walk())):
            self.done[node] = node.text if node in kept else self.rewrite(node)
        return self.done[self.module]

    def stays(self, node: Node) -> bool:
        return False

    def rewrite(self, node: Node) -> str:
        handler: Callable[[Any], str] = getattr(self, f"on_{type(node).__name__}", self.spliced)
        return handler(node)

    def spliced(self, node: Node, start: int | None = None, end: int | None = None) -> str:
        """The node's text, or the part of it between two offsets, with its children as they were rendered."""
        at, end = node.start if start is None else start, node.end if end is None else end
        pieces = []
        for child in node.children:
            if child and at <= child.start and child.end <= end:
                pieces += [self.source[at : child.start], self.done[child]]
                at = child.end
        return "".join(pieces) + self.source[at:end]

    def outer(self, node: Node) -> str:
        """The rendered node in its own parentheses."""
        return self.source[node.outer_start : node.start] + self.done[node] + self.source[node.end : node.outer_end]

    def breaks(self, start: int, end: int) -> str:
        """The line breaks between two offsets. They are legal only inside brackets."""
        return "".join(_BREAK.findall(self.source, start, end))

    def between(self, left: Node, right: Node, symbol: str) -> str:
        """What separates two operands, with `symbol` in place of the operator."""
        gap = _COMMENT.sub("", self.source[left.outer_end : right.outer_start])
        return re.sub(r"[^\s\\]+", symbol, gap, count=1)

    def wrap(self, node: Node, function: str) -> None:
        """Pass an already rendered node through a function of the run time."""
        self.done[node] = f"_era_.{function}({as_argument(node, self.done[node])})"


def as_argument(node: Node, text: str) -> str:
    loose = isinstance(node, n.Yield | n.NamedExpr) or (isinstance(node, n.Tuple) and not node.label)
    return f"({text})" if loose else text


def scope_of(node: Node) -> Node:
    return node.enclosing(n.FunctionDef, n.Lambda, n.ClassDef, n.Module) or node
