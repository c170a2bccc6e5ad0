"""Lower a fissix tree's statements to the typed view."""

from collections.abc import Callable, Iterator, Sequence

from fissix.pgen2 import token

from fixers.syntax import nodes as n
from fixers.syntax.base import File, Node
from fixers.syntax.errors import SourceError
from fixers.syntax.expressions import Expressions, Tree, end_of, is_rule, items_of, start_of, symbol, without_commas
from fixers.syntax.grammar import SYMBOL
from fixers.syntax.parser import parse

MAX_DEPTH = 2000
"""Of the typed view, where each term of a sum and each link of a chain is a level."""

_LAYOUT = (token.NEWLINE, token.INDENT, token.DEDENT, token.ENDMARKER, token.SEMI)


def parse_module(text: str, path: str = "<text>") -> n.Module:
    """The typed view of `text`. Raises SourceError."""
    file = File(path, text)
    try:
        statements = _Statements(file).statements(parse(text, linked=False).children)
    except RecursionError:
        raise SourceError("the code is nested too deeply", 1) from None
    module = n.Module(file, "", statements, 0, len(text))
    _check_depth(file)
    return module


def _check_depth(file: File) -> None:
    depths: dict[Node | None, int] = {None: 0}
    for node in reversed(file.nodes) if len(file.nodes) > MAX_DEPTH else ():
        depths[node] = depths.get(node.parent, 0) + 1
        if depths[node] > MAX_DEPTH:
            raise SourceError(f"the code is nested too deeply: more than {MAX_DEPTH} levels", node.line)


def _dotted(trees: Sequence[Tree]) -> str:
    return "".join(leaf.value for tree in trees for leaf in tree.leaves())


class _Statements(Expressions):
    def statements(self, trees: Sequence[Tree]) -> list[Node]:
        found: list[Node] = []
        for tree in trees:
            if is_rule(tree, "simple_stmt"):
                found += self.statements(tree.children)
            elif tree.type not in _LAYOUT:
                found.append(self.statement(tree))
        return found

    def statement(self, tree: Tree) -> Node:
        if lower := _LOWER.get(SYMBOL.get(tree.type, "")):
            return lower(self, tree.children)
        if tree.type == token.NAME and tree.value == "return":
            return self.return_([tree])
        if tree.type == token.NAME and tree.value in ("pass", "break", "continue", "raise"):
            return self.keyword([tree])
        return self.spanning(n.ExprStatement, "", (self.expression(tree),))

    def block(self, tree: Tree) -> Node:
        if is_rule(tree, "suite"):
            return self.spanning(n.Block, "", self.statements(tree.children))
        return self.spanning(n.Block, "inline", self.statements([tree]))

    def headed(self, kind: type[Node], label: str, head: Tree, children: Sequence[Node]) -> Node:
        return kind(self.file, label, children, start_of(head), max(child.outer_end for child in children))

    def simple(self, kind: type[Node], label: str, parts: Sequence[Tree], children: Sequence[Node]) -> Node:
        return kind(self.file, label, children, start_of(parts[0]), end_of(parts[-1]))

    def assignment(self, parts: Sequence[Tree]) -> Node:
        if is_rule(parts[1], "annassign"):
            tail = parts[1].children
            children = (self.expression(parts[0]), self.expression(tail[1]), self.optional(tail[3:], end_of(tail[1])))
            return self.simple(n.AnnAssign, "", parts, children)
        kind = n.Assign if parts[1].type == token.EQUAL else n.AugAssign
        return self.spanning(kind, parts[1].value, [self.expression(part) for part in parts[::2]])

    def return_(self, parts: Sequence[Tree]) -> Node:
        return self.simple(n.Return, "", parts, (self.optional(parts[1:], end_of(parts[0])),))

    def keyword(self, parts: Sequence[Tree]) -> Node:
        operands = [part for part in without_commas(parts[1:]) if symbol(part) not in ("from", "in")]
        if parts[0].value == "type":
            operands = operands[:1]
        return self.simple(n.Keyword, parts[0].value, parts, [self.expression(part) for part in operands])

    def print_(self, parts: Sequence[Tree]) -> Node:
        redirected = parts[1].type == token.RIGHTSHIFT
        children = [self.optional(parts[2:3] if redirected else (), end_of(parts[0]))]
        children += [self.expression(part) for part in without_commas(parts[3 if redirected else 1 :])]
        return self.simple(n.Print, "," if parts[-1].type == token.COMMA else "", parts, children)

    def alias(self, tree: Tree) -> Node:
        parts = tree.children if SYMBOL.get(tree.type) in ("import_as_name", "dotted_as_name") else [tree]
        return self.simple(n.Alias, _dotted(parts[:1]), parts, (self.optional(parts[2:], end_of(tree)),))

    def import_(self, parts: Sequence[Tree]) -> Node:
        return self.simple(n.Import, "", parts, [self.alias(tree) for tree in items_of(parts[1], "dotted_as_names")])

    def import_from(self, parts: Sequence[Tree]) -> Node:
        middle = [symbol(part) for part in parts].index("import")
        names = parts[-2] if parts[-1].type == token.RPAR else parts[-1]
        aliases = [self.alias(tree) for tree in items_of(names, "import_as_names")]
        return self.simple(n.ImportFrom, _dotted(parts[1:middle]), parts, aliases)

    def if_(self, parts: Sequence[Tree]) -> Node:
        branches = []
        for i in range(0, len(parts), 4):
            word, *test, _, body = parts[i : i + 4]
            children = (self.optional(test, end_of(word)), self.block(body))
            branches.append(self.headed(n.Branch, word.value, word, children))
        return self.spanning(n.If, "", branches)

    def loop(self, parts: Sequence[Tree]) -> Node:
        kind, body = (n.For, 5) if parts[0].value == "for" else (n.While, 3)
        children = [*(self.expression(part) for part in parts[1:body:2]), self.block(parts[body])]
        children.append(self.block(parts[-1]) if len(parts) > body + 1 else self.empty(children[-1].end))
        return self.headed(kind, "", parts[0], children)

    def try_(self, parts: Sequence[Tree]) -> Node:
        children = [self.block(parts[2])]
        ends = {}
        for head, body in zip(parts[3::3], parts[5::3]):
            if symbol(head) in ("else", "finally"):
                ends[head.value] = self.block(body)
            else:
                children.append(self.handler(head, body))
        children += [ends.get(word) or self.empty(children[-1].end) for word in ("else", "finally")]
        return self.headed(n.Try, "", parts[0], children)

    def handler(self, head: Tree, body: Tree) -> Node:
        parts = [part for part in head.children[1:] if part.type != token.STAR]
        label, target = "", []
        if len(parts) == 3 or (len(parts) > 3 and symbol(parts[-2]) == "as"):
            parts, label, target = parts[:-2], parts[-2].value, parts[-1:]
        caught = self.bare_tuple(parts) if len(parts) > 1 else self.optional(parts, end_of(head))
        return self.headed(n.Handler, label, head, (caught, self.optional(target, end_of(head)), self.block(body)))

    def with_(self, parts: Sequence[Tree]) -> Node:
        items = []
        for tree in parts[1:-2]:
            if tree.type not in (token.COMMA, token.LPAR, token.RPAR):
                halves = tree.children if is_rule(tree, "with_item") else [tree]
                children = (self.expression(halves[0]), self.optional(halves[2:], end_of(tree)))
                items.append(self.spanning(n.WithItem, "", children))
        return self.headed(n.With, "", parts[0], [*items, self.block(parts[-1])])

    def match(self, parts: Sequence[Tree]) -> Node:
        children = [self.expression(parts[1])]
        for case in parts[5:-1]:
            word, pattern, *guard, _, body = case.children
            names = ",".join(_captures(pattern))
            inside = (self.empty(end_of(word)), self.optional(guard[1:], end_of(pattern)), self.block(body))
            children.append(self.headed(n.Case, names, word, inside))
        return self.headed(n.Match, "", parts[0], children)

    def function(self, parts: Sequence[Tree], decorators: Sequence[Node] = ()) -> Node:
        signature = next(part for part in parts if is_rule(part, "parameters"))
        name = self.expression(parts[1])
        parameters = self.parameters(signature.children[1:-1], start_of(signature), end_of(signature))
        returns = self.optional(parts[-3:-2] if parts[-4].type == token.RARROW else (), parameters.end)
        children = [*decorators, name, parameters, returns, self.block(parts[-1])]
        return self.headed(n.FunctionDef, name.label, parts[0], children)

    def class_(self, parts: Sequence[Tree], decorators: Sequence[Node] = ()) -> Node:
        name = self.expression(parts[1])
        brackets = [part for part in parts[2:-2] if not is_rule(part, "typeparams")]
        start, end = (brackets[0].offset, end_of(brackets[-1])) if brackets else (name.end, name.end)
        bases = n.Bases(self.file, "", self.arguments(brackets[1:-1]), start, end)
        return self.headed(n.ClassDef, name.label, parts[0], [*decorators, name, bases, self.block(parts[-1])])

    def decorated(self, parts: Sequence[Tree]) -> Node:
        decorators = [self.decorator(tree.children[1:-1]) for tree in items_of(parts[0], "decorators")]
        defined = parts[1].children[1] if is_rule(parts[1], "async_funcdef") else parts[1]
        node = (self.class_ if is_rule(defined, "classdef") else self.function)(defined.children, decorators)
        node.start = node.outer_start = start_of(parts[0])
        return node

    def decorator(self, parts: Sequence[Tree]) -> Node:
        names = parts[0].children if is_rule(parts[0], "dotted_name") else parts[:1]
        node = self.expression(names[0])
        for i in range(1, len(names), 2):
            node = self.trailer(node, names[i : i + 2])
        return self.trailer(node, parts[1:]) if len(parts) > 1 else node

    def asynchronous(self, parts: Sequence[Tree]) -> Node:
        node = self.statement(parts[1])
        node.start = node.outer_start = parts[0].offset
        return node


def _captures(pattern: Tree) -> Iterator[str]:
    """The names that a `case` pattern binds."""
    if pattern.type == token.NAME and pattern.value not in ("as", "None", "True", "False"):
        yield pattern.value
    for part, after in zip(pattern.children, [*pattern.children[1:], None]):
        names_something = is_rule(pattern, "trailer") and symbol(pattern.children[0]) == "."
        if part.children or not (names_something or after is not None and symbol(after) in ("trailer", "=")):
            yield from _captures(part)


_KEYWORDS = ("del_stmt", "raise_stmt", "global_stmt", "exec_stmt", "assert_stmt", "type_stmt")
_LOWER: dict[str, Callable[[_Statements, Sequence[Tree]], Node]] = {
    "expr_stmt": _Statements.assignment,
    "return_stmt": _Statements.return_,
    "print_stmt": _Statements.print_,
    "import_name": _Statements.import_,
    "import_from": _Statements.import_from,
    "if_stmt": _Statements.if_,
    "for_stmt": _Statements.loop,
    "while_stmt": _Statements.loop,
    "try_stmt": _Statements.try_,
    "with_stmt": _Statements.with_,
    "match_stmt": _Statements.match,
    "funcdef": _Statements.function,
    "classdef": _Statements.class_,
    "decorated": _Statements.decorated,
    "async_stmt": _Statements.asynchronous,
    **dict.fromkeys(_KEYWORDS, _Statements.keyword),
}
