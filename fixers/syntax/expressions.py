"""Lower fissix's expression trees to the typed view."""

from collections.abc import Callable, Sequence
from typing import Any

from fissix.pgen2 import token

from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node
from fixers.syntax.errors import SourceError
from fixers.syntax.grammar import SYMBOL
from fixers.syntax.lexing import scan_fstring
from fixers.syntax.parser import parse

Tree = Any
"""A fissix leaf or node."""


def symbol(tree: Tree) -> str:
    """The grammar rule of a node; the text of a leaf."""
    return SYMBOL[tree.type] if tree.type >= 256 else tree.value


def is_rule(tree: Tree, name: str) -> bool:
    return SYMBOL.get(tree.type) == name


def start_of(tree: Tree) -> int:
    while tree.children:
        tree = tree.children[0]
    return tree.offset


def end_of(tree: Tree) -> int:
    while tree.children:
        tree = tree.children[-1]
    return tree.offset + len(tree.value)


def items_of(tree: Tree, rule: str) -> list[Tree]:
    """The items of a comma-separated rule, which fissix leaves out when there is only one."""
    return without_commas(tree.children) if is_rule(tree, rule) else [tree]


def without_commas(trees: Sequence[Tree]) -> list[Tree]:
    return [tree for tree in trees if tree.type != token.COMMA]


class Expressions:
    def __init__(self, file: File) -> None:
        self.file = file

    def expression(self, tree: Tree) -> Node:
        kind = tree.type
        if kind >= 256:
            return _LOWER[SYMBOL[kind]](self, tree.children)
        if kind == token.STRING:
            return self.string([tree])
        if kind == token.COLON:
            return self.subscript([tree])
        if tree.value == "yield":
            return self.yield_([tree])
        made = n.Number if kind == token.NUMBER else n.Name
        return made(self.file, tree.value, (), tree.offset, tree.offset + len(tree.value))

    def empty(self, offset: int) -> Node:
        return n.Empty(self.file, "", (), offset, offset)

    def optional(self, trees: Sequence[Tree], offset: int) -> Node:
        return self.expression(trees[0]) if trees else self.empty(offset)

    def spanning(self, kind: type[Node], label: str, children: Sequence[Node]) -> Node:
        return kind(self.file, label, children, children[0].outer_start, children[-1].outer_end)

    def prefixed(self, kind: type[Node], parts: Sequence[Tree]) -> Node:
        operand = self.expression(parts[1])
        return kind(self.file, parts[0].value, (operand,), parts[0].offset, operand.outer_end)

    def string(self, leaves: Sequence[Tree]) -> Node:
        prefixes = [leaf.value[: len(leaf.value) - len(leaf.value.lstrip("bBfFrRtTuU"))].lower() for leaf in leaves]
        fields: list[tuple[int, int]] = []
        for leaf, prefix in zip(leaves, prefixes):
            if "f" in prefix or "t" in prefix:
                scan_fstring(self.file.text, leaf.offset + len(prefix), fields)
        children = [self.field(start, end) for start, end in fields]
        return n.String(self.file, prefixes[0], children, leaves[0].offset, end_of(leaves[-1]))

    def field(self, start: int, end: int) -> Node:
        """An expression inside an f-string. Brackets in place of its delimiters let it span lines."""
        try:
            bracketed = parse(f"({self.file.text[start:end]})", start - 1).children[0].children[0]
            inner = bracketed.children[1:-1][0]
        except (SourceError, IndexError):
            raise SourceError("invalid expression in an f-string", self.file.line_of(start)) from None
        return self.expression(inner)

    def atom(self, parts: Sequence[Tree]) -> Node:
        first = parts[0]
        if first.type == token.STRING:
            return self.string(parts)
        start, end = first.offset, parts[-1].offset + 1
        if first.type == token.DOT:
            return n.Name(self.file, "...", (), start, end)
        if first.type == token.BACKQUOTE:
            return n.Backticks(self.file, "", (self.expression(parts[1]),), start, end)
        inner = parts[1:-1]
        if inner and SYMBOL.get(inner[0].type) in ("testlist_gexp", "listmaker", "dictsetmaker"):
            inner = inner[0].children
        elif inner and first.type == token.LPAR:
            node = self.expression(inner[0])
            node.outer_start, node.outer_end = start, end
            return node
        return self.display(first.value, inner, start, end)

    def display(self, bracket: str, parts: Sequence[Tree], start: int, end: int) -> Node:
        clauses = parts[-1] if parts and is_rule(parts[-1], "comp_for") else None
        items = [self.item(group) for group in _split(parts[:-1] if clauses else parts)]
        keyed = not items or isinstance(items[0], n.Pair) or items[0].label == "**" and type(items[0]) is n.Starred
        if clauses:
            label = {"(": "generator", "[": "list", "{": "dict" if keyed else "set"}[bracket]
            return n.Comprehension(self.file, label, [items[0], *self.clauses(clauses)], start, end)
        kind = {"(": n.Tuple, "[": n.List, "{": n.Dict if keyed else n.Set}[bracket]
        return kind(self.file, bracket, items, start, end)

    def item(self, parts: Sequence[Tree]) -> Node:
        if len(parts) == 1:
            return self.expression(parts[0])
        if len(parts) == 2:
            return self.prefixed(n.Starred, parts)
        return self.pair(n.Pair if parts[1].type == token.COLON else n.NamedExpr, parts)

    def pair(self, kind: type[Node], parts: Sequence[Tree]) -> Node:
        return self.spanning(kind, "", (self.expression(parts[0]), self.expression(parts[2])))

    def clauses(self, tree: Tree) -> list[Node]:
        groups: list[tuple[int, list[Node]]] = []
        while tree is not None:
            parts = [part for part in tree.children if part.type != token.ASYNC]
            if is_rule(tree, "comp_for"):
                groups.append((start_of(tree), [self.expression(parts[1]), self.expression(parts[3])]))
            else:
                groups[-1][1].append(self.expression(parts[1]))
            tree = parts[-1] if SYMBOL.get(parts[-1].type) in ("comp_for", "comp_if") else None
        return [n.ForClause(self.file, "", children, start, children[-1].outer_end) for start, children in groups]

    def power(self, parts: Sequence[Tree]) -> Node:
        awaited = parts[0].type == token.AWAIT
        raised = parts[-2].type == token.DOUBLESTAR
        node = self.expression(parts[awaited])
        for trailer in parts[awaited + 1 : -2 if raised else None]:
            node = self.trailer(node, trailer.children)
        if awaited:
            node = n.Await(self.file, "", (node,), parts[0].offset, node.outer_end)
        return self.spanning(n.BinOp, "**", (node, self.expression(parts[-1]))) if raised else node

    def trailer(self, node: Node, parts: Sequence[Tree]) -> Node:
        last = parts[-1]
        end = last.offset + len(last.value)
        if parts[0].type == token.DOT:
            return n.Attribute(self.file, last.value, (node,), node.outer_start, end)
        if parts[0].type == token.LSQB:
            return n.Subscript(self.file, "", (node, self.expression(parts[1])), node.outer_start, end)
        return n.Call(self.file, "", [node, *self.arguments(parts[1:-1])], node.outer_start, end)

    def arguments(self, inside: Sequence[Tree]) -> list[Node]:
        return [self.argument(tree) for tree in items_of(inside[0], "arglist")] if inside else []

    def argument(self, tree: Tree) -> Node:
        if not is_rule(tree, "argument"):
            return self.spanning(n.Argument, "", (self.expression(tree),))
        parts = tree.children
        if parts[0].type in (token.STAR, token.DOUBLESTAR):
            return self.prefixed(n.Argument, parts)
        if parts[1].type == token.EQUAL:
            if parts[0].type != token.NAME:
                raise SourceError("a keyword argument must be a name", self.file.line_of(start_of(tree)))
            return self.prefixed(n.Argument, (parts[0], parts[2]))
        if is_rule(parts[-1], "comp_for"):
            value = self.spanning(n.Comprehension, "bare", [self.item(parts[:-1]), *self.clauses(parts[-1])])
        else:
            value = self.item(parts)
        return self.spanning(n.Argument, "", (value,))

    def subscript(self, parts: Sequence[Tree]) -> Node:
        if parts[0].type == token.STAR or any(part.type == token.COLONEQUAL for part in parts):
            return self.item(parts)
        end = end_of(parts[-1])
        bounds: list[list[Tree]] = [[]]
        for part in [*parts[:-1], *(parts[-1].children if is_rule(parts[-1], "sliceop") else parts[-1:])]:
            if part.type == token.COLON:
                bounds.append([])
            else:
                bounds[-1].append(part)
        children = [self.optional(bound, end) for bound in [*bounds, []][:3]]
        return n.Slice(self.file, "", children, start_of(parts[0]), end)

    def binary(self, parts: Sequence[Tree]) -> Node:
        node = self.expression(parts[0])
        for i in range(1, len(parts), 2):
            node = self.spanning(n.BinOp, parts[i].value, (node, self.expression(parts[i + 1])))
        return node

    def boolean(self, parts: Sequence[Tree]) -> Node:
        return self.spanning(n.BoolOp, parts[1].value, [self.expression(part) for part in parts[::2]])

    def comparison(self, parts: Sequence[Tree]) -> Node:
        label = ",".join(" ".join(leaf.value for leaf in operator.leaves()) for operator in parts[1::2])
        return self.spanning(n.Compare, label, [self.expression(part) for part in parts[::2]])

    def conditional(self, parts: Sequence[Tree]) -> Node:
        return self.spanning(n.IfExp, "", [self.expression(part) for part in parts[::2]])

    def bare_tuple(self, parts: Sequence[Tree]) -> Node:
        if is_rule(parts[-1], "comp_for"):  # only inside an f-string
            return self.display("(", parts, start_of(parts[0]), end_of(parts[-1]))
        items = [self.expression(part) for part in without_commas(parts)]
        return n.Tuple(self.file, "", items, start_of(parts[0]), end_of(parts[-1]))

    def yield_(self, parts: Sequence[Tree]) -> Node:
        delegated = len(parts) > 1 and is_rule(parts[1], "yield_arg")
        value = self.optional(parts[1].children[1:] if delegated else parts[1:], end_of(parts[0]))
        return n.Yield(self.file, "from" if delegated else "", (value,), parts[0].offset, value.outer_end)

    def lambda_(self, parts: Sequence[Tree]) -> Node:
        inside = parts[1:-2]
        start, end = (start_of(inside[0]), end_of(inside[0])) if inside else (parts[-2].offset,) * 2
        children = (self.parameters(inside, start, end), self.expression(parts[-1]))
        return n.Lambda(self.file, "", children, parts[0].offset, children[1].outer_end)

    def parameters(self, inside: Sequence[Tree], start: int, end: int) -> Node:
        if inside and SYMBOL.get(inside[0].type) in ("typedargslist", "varargslist"):
            inside = inside[0].children
        items, plain = [], ""
        for parts in _split(inside):
            first, label = parts[0], plain
            if first.type in (token.STAR, token.DOUBLESTAR, token.SLASH):
                label, parts = first.value, parts[1:]
                plain = "keyword" if label == "*" else plain
            if parts:
                named = parts[0].children if is_rule(parts[0], "tname") else parts[:1]
                stop = end_of(parts[-1])
                children = (
                    self.parameter_target(named[0]),
                    self.optional(named[2:], stop),
                    self.optional(parts[2:], stop),
                )
                items.append(n.Parameter(self.file, label, children, start_of(first), stop))
        return n.Parameters(self.file, "", items, start, end)

    def parameter_target(self, tree: Tree) -> Node:
        if not tree.children:
            return self.expression(tree)
        if is_rule(tree, "tname"):
            return self.expression(tree.children[0])
        inner = tree.children[1]
        if SYMBOL.get(inner.type) not in ("tfplist", "vfplist"):
            return self.parameter_target(inner)
        items = [self.parameter_target(part) for part in without_commas(inner.children)]
        return n.Tuple(self.file, "(", items, start_of(tree), end_of(tree))


def _split(parts: Sequence[Tree]) -> list[list[Tree]]:
    groups: list[list[Tree]] = [[]]
    for part in parts:
        if part.type == token.COMMA:
            groups.append([])
        else:
            groups[-1].append(part)
    return groups if groups[-1] else groups[:-1]


_Lower = Callable[[Expressions, Sequence[Tree]], Node]
_LISTS = ("testlist", "testlist1", "testlist_safe", "testlist_star_expr", "testlist_gexp", "exprlist", "subject_expr")
_LOWER: dict[str, _Lower] = {
    "atom": Expressions.atom,
    "power": Expressions.power,
    "comparison": Expressions.comparison,
    "test": Expressions.conditional,
    "yield_expr": Expressions.yield_,
    "subscript": Expressions.subscript,
    "namedexpr_test": Expressions.item,
    "star_expr": Expressions.item,
    **dict.fromkeys(("lambdef", "old_lambdef"), Expressions.lambda_),
    **dict.fromkeys(("or_test", "and_test"), Expressions.boolean),
    **dict.fromkeys(("factor", "not_test"), lambda self, parts: self.prefixed(n.UnaryOp, parts)),
    **dict.fromkeys(("expr", "xor_expr", "and_expr", "shift_expr", "arith_expr", "term"), Expressions.binary),
    **dict.fromkeys((*_LISTS, "subscriptlist"), Expressions.bare_tuple),
}
