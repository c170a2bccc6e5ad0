"""The kinds of node in the typed view. They follow `ast`, add Python 2's, and suit `match` statements.

fissix keeps `a.b(c).d` as one flat node, so nothing there stands for `a.b(c)`. Here every expression is a node.
An absent optional part is an `Empty`, which is false.
"""

import ast
import re
import warnings
from collections.abc import Sequence

from fixers.syntax.base import Child, Node

_ALL, _REST = slice(None), slice(1, None)


class Empty(Node):
    __slots__ = ()

    def __bool__(self) -> bool:
        return False


class Name(Node):
    """The label is the identifier. `None`, `True`, `False` and `...` are names too."""

    __slots__ = ()


class Number(Node):
    __slots__ = ()

    @property
    def value(self) -> int | float | complex:
        if self.label == "0" or self.label.isdecimal() and self.label[0] != "0" and len(self.label) < 100:
            return int(self.label)
        text = self.label.rstrip("lL").replace("_", "")
        if re.fullmatch(r"0[0-7]+", text):
            return int(text, 8)
        for read in (lambda digits: int(digits, 0), float, complex):
            try:
                return read(text)
            except ValueError:
                continue
        return float("nan")


class String(Node):
    """Adjacent literals are one node. The label is the first one's prefix; children are f-string expressions."""

    __slots__ = ()

    @property
    def value(self) -> str | bytes | None:
        """None for an f-string, and for a literal that only Python 2 reads."""
        text = self.text
        if not self.label and "\\" not in text and text.count(text[0]) == 2 and text[-1] == text[0]:
            return text[1:-1]
        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.literal_eval(f"({text})")
            except (SyntaxError, ValueError):
                return None


class Attribute(Node):
    """The label is the attribute's name."""

    __slots__ = ()
    value = Child[Node](0)


class Argument(Node):
    """The label is the keyword, `*`, `**` or empty."""

    __slots__ = ()
    value = Child[Node](0)


class Call(Node):
    __slots__ = ()
    func = Child[Node](0)
    arguments = Child[Sequence[Argument]](_REST)

    @property
    def args(self) -> list[Node]:
        """The plain positional arguments."""
        return [argument.children[0] for argument in self.children[1:] if not argument.label]

    @property
    def starred(self) -> bool:
        return any(argument.label in ("*", "**") for argument in self.arguments)

    @property
    def receiver(self) -> Node | None:
        """`x` in `x.f()`."""
        return func.children[0] if type(func := self.children[0]) is Attribute else None

    @property
    def method(self) -> str | None:
        """`f` in `x.f()`."""
        return func.label if type(func := self.children[0]) is Attribute else None

    def argument(self, position: int | None, keyword: str | None = None) -> Argument | None:
        """The argument given by this keyword, or at this position if no `*args` comes first."""
        for index, argument in enumerate(self.arguments):
            if argument.label == "*":
                position = None
            if argument.label == keyword or (index == position and not argument.label):
                return argument
        return None

    def arg(self, position: int | None, keyword: str | None = None) -> Node | None:
        """The value of `argument(position, keyword)`."""
        argument = self.argument(position, keyword)
        return argument.value if argument else None


class Subscript(Node):
    __slots__ = ()
    value, index = Child[Node](0), Child[Node](1)


class Slice(Node):
    __slots__ = ()
    lower, upper, step = Child[Node](0), Child[Node](1), Child[Node](2)


class BinOp(Node):
    """The label is the operator."""

    __slots__ = ()
    left, right = Child[Node](0), Child[Node](1)


class UnaryOp(Node):
    """The label is `-`, `+`, `~` or `not`."""

    __slots__ = ()
    operand = Child[Node](0)


class BoolOp(Node):
    """The label is `and` or `or`."""

    __slots__ = ()


class Compare(Node):
    """The label is the operator; a chain's operators are joined by commas."""

    __slots__ = ()
    left, right = Child[Node](0), Child[Node](1)


class IfExp(Node):
    __slots__ = ()
    body, test, orelse = Child[Node](0), Child[Node](1), Child[Node](2)


class NamedExpr(Node):
    __slots__ = ()
    target, value = Child[Node](0), Child[Node](1)


class Starred(Node):
    """`*x` or `**x` in a display or a target; the label says which."""

    __slots__ = ()
    value = Child[Node](0)


class Tuple(Node):
    """The span takes in the tuple's own parentheses. The label is `(` if it has them."""

    __slots__ = ()


class List(Node):
    __slots__ = ()


class Set(Node):
    __slots__ = ()


class Pair(Node):
    __slots__ = ()
    key, value = Child[Node](0), Child[Node](1)


class Dict(Node):
    """The children are Pair or Starred."""

    __slots__ = ()


class ForClause(Node):
    __slots__ = ()
    target, iterable = Child[Node](0), Child[Node](1)
    conditions = Child[Sequence[Node]](slice(2, None))


class Comprehension(Node):
    """The label is `list`, `set`, `dict`, `generator`, or `bare` for a generator that borrows its call's brackets."""

    __slots__ = ()
    element = Child[Node](0)
    clauses = Child[Sequence[ForClause]](_REST)


class Yield(Node):
    """The label is `from` or empty."""

    __slots__ = ()
    value = Child[Node](0)


class Await(Node):
    __slots__ = ()
    value = Child[Node](0)


class Backticks(Node):
    __slots__ = ()
    value = Child[Node](0)


class Parameter(Node):
    """The label is `*`, `**`, `keyword` (keyword-only) or empty. In Python 2 the target can be a Tuple."""

    __slots__ = ()
    target, annotation, default = Child[Node](0), Child[Node](1), Child[Node](2)

    @property
    def name(self) -> str:
        return self.target.label


class Parameters(Node):
    """Of a `def`, the span takes in the parentheses."""

    __slots__ = ()
    items = Child[Sequence[Parameter]](_ALL)


class Lambda(Node):
    __slots__ = ()
    parameters, body = Child[Parameters](0), Child[Node](1)


class Statement(Node):
    __slots__ = ()


class Block(Node):
    """The label is `inline` if the statements follow the colon on its line."""

    __slots__ = ()
    statements = Child[Sequence[Statement]](_ALL)


class Module(Block):
    __slots__ = ()


class ExprStatement(Statement):
    __slots__ = ()
    value = Child[Node](0)


class Assign(Statement):
    __slots__ = ()
    targets, value = Child[Sequence[Node]](slice(-1)), Child[Node](-1)


class AugAssign(Statement):
    """The label is the operator, such as `+=`."""

    __slots__ = ()
    target, value = Child[Node](0), Child[Node](1)


class AnnAssign(Statement):
    __slots__ = ()
    target, annotation, value = Child[Node](0), Child[Node](1), Child[Node](2)


class Return(Statement):
    __slots__ = ()
    value = Child[Node](0)


class Print(Statement):
    """Python 2's. The label is `,` if it ends in a comma. `print(a)` and `print (a), b` read as a call."""

    __slots__ = ()
    destination, values = Child[Node](0), Child[Sequence[Node]](_REST)


class Keyword(Statement):
    """A statement named by its label, with its expressions as children.

    One of pass, break, continue, raise, assert, del, global, nonlocal, exec and type.
    """

    __slots__ = ()


class Alias(Node):
    """The label is the imported name, dotted or `*`."""

    __slots__ = ()
    asname = Child[Node](0)

    @property
    def bound(self) -> str:
        return self.asname.label if self.asname else self.label.partition(".")[0]


class Import(Statement):
    __slots__ = ()
    aliases = Child[Sequence[Alias]](_ALL)


class ImportFrom(Statement):
    """The label is the module, with its leading dots."""

    __slots__ = ()
    aliases = Child[Sequence[Alias]](_ALL)


class Branch(Node):
    """The label is `if`, `elif` or `else`. An `else` has an Empty test."""

    __slots__ = ()
    test, body = Child[Node](0), Child[Block](1)


class If(Statement):
    __slots__ = ()
    branches = Child[Sequence[Branch]](_ALL)


class For(Statement):
    __slots__ = ()
    target, iterable, body, orelse = Child[Node](0), Child[Node](1), Child[Block](2), Child[Node](3)


class While(Statement):
    __slots__ = ()
    test, body, orelse = Child[Node](0), Child[Block](1), Child[Node](2)


class Handler(Node):
    """The label is `as`, `,` (Python 2) or empty."""

    __slots__ = ()
    type, target, body = Child[Node](0), Child[Node](1), Child[Block](2)


class Try(Statement):
    __slots__ = ()
    body, handlers = Child[Block](0), Child[Sequence[Handler]](slice(1, -2))
    orelse, final = Child[Node](-2), Child[Node](-1)


class WithItem(Node):
    __slots__ = ()
    value, target = Child[Node](0), Child[Node](1)


class With(Statement):
    __slots__ = ()
    items, body = Child[Sequence[WithItem]](slice(-1)), Child[Block](-1)


class Case(Node):
    """The pattern is an Empty: `case P(x)` is no call. The label lists the names in it, with commas."""

    __slots__ = ()
    pattern, guard, body = Child[Node](0), Child[Node](1), Child[Block](2)


class Match(Statement):
    __slots__ = ()
    subject, cases = Child[Node](0), Child[Sequence[Case]](_REST)


class FunctionDef(Statement):
    """The label is the name. The span takes in the decorators."""

    __slots__ = ()
    decorators = Child[Sequence[Node]](slice(-4))
    name, parameters, returns, body = Child[Name](-4), Child[Parameters](-3), Child[Node](-2), Child[Block](-1)


class Bases(Node):
    __slots__ = ()
    arguments = Child[Sequence[Argument]](_ALL)


class ClassDef(Statement):
    """The label is the name. The span takes in the decorators."""

    __slots__ = ()
    decorators = Child[Sequence[Node]](slice(-3))
    name, bases, body = Child[Name](-3), Child[Bases](-2), Child[Block](-1)

    @property
    def methods(self) -> dict[str, FunctionDef]:
        return {node.label: node for node in self.body.statements if isinstance(node, FunctionDef)}
