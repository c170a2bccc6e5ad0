"""Work out the value of an expression from literals, assignments and argparse defaults, without running anything."""

import contextlib
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from migrate.verify.modules.project import ModuleIndex, last_name, nearness

MAX_STEPS = 400
MAX_OPERAND = 1 << 20

_WORDS = {"None": None, "True": True, "False": False}
_BUILTINS: dict[str, Callable[..., Any]] = {f.__name__: f for f in (int, float, len, tuple, list, min, max, sum)}
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv}
_TORCH_NAMES = ("torch.nn.", "torch.tanh", "torch.sigmoid", "torch.relu")


class NotConstant(Exception):
    pass


@dataclass(frozen=True)
class Reference:
    """A class or function, by a name that means it in the file of the module."""

    code: str

    def __repr__(self) -> str:
        return self.code


class Constants:
    def __init__(self, project: ModuleIndex, python2: bool) -> None:
        self.project, self.python2 = project, python2
        self._steps = 0
        self._assignments: dict[Node, list[n.Assign]] = {}

    def value(self, node: Node) -> Any:
        """Raises Unknown."""
        self._steps = 0
        return self._value(node)

    def sources(self, node: n.Name | n.Attribute) -> Iterator[Node]:
        """The expressions that may have given a variable its value, likeliest first."""
        if isinstance(node, n.Attribute):
            owner = node.enclosing(n.ClassDef)
            if owner and node.value.text == "self":
                yield from self._assigned(owner, node)
            else:
                yield from self.option_defaults(node.label, node)
            return
        function = node.enclosing(n.FunctionDef)
        if function:
            yield from self._assigned(function, node)
            names = [parameter.name for parameter in function.parameters.items]
            if node.label in names:
                yield from self._passed(function, names.index(node.label))
                return
        yield from self._assigned(self.project.modules[node.file.path], node)

    def option_defaults(self, name: str, near: Node) -> list[Node]:
        return sorted(self._options.get(name, []), key=lambda node: nearness(node, near), reverse=True)

    @cached_property
    def _options(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for call in self.project.calls.get("add_argument", []):
            flags = [str(arg.value) for arg in [call.arg(None, "dest"), *call.args] if isinstance(arg, n.String)]
            flags.sort(key=lambda flag: (flag.startswith("-"), not flag.startswith("--")))
            if flags and (default := call.arg(None, "default") or call.arg(None, "action")):
                found.setdefault(flags[0].lstrip("-").replace("-", "_"), []).append(default)
        return found

    def _assigned(self, scope: Node, variable: Node) -> Iterator[Node]:
        if scope not in self._assignments:
            inner = () if isinstance(scope, n.ClassDef) else (n.FunctionDef,)
            self._assignments[scope] = [
                node for node in scope.find(n.Assign) if node.enclosing(*inner) in (scope, None)
            ]
        others = (node for node in self._assignments[scope] if not node.contains(variable))
        for assignment in sorted(others, key=lambda node: nearness(node, variable), reverse=True):
            for target in assignment.targets:
                unpacked = isinstance(target, n.Tuple) and isinstance(assignment.value, n.Tuple)
                pairs = zip(target.children, assignment.value.children) if unpacked else [(target, assignment.value)]
                yield from (value for name, value in pairs if name.text == variable.text)

    def _passed(self, function: n.FunctionDef, position: int) -> Iterator[Node]:
        parameter = function.parameters.items[position]
        owner = function.parent and function.parent.parent
        method = isinstance(owner, n.ClassDef)
        name = owner.label if owner and method and function.label == "__init__" else function.label
        calls = sorted(self.project.calls.get(name, []), key=lambda call: nearness(call, function), reverse=True)
        for call in calls[:4]:
            if given := call.arg(position - method, parameter.name):
                yield given
        if parameter.default:
            yield parameter.default

    def _value(self, node: Node) -> Any:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise NotConstant
        try:
            return self._evaluate(node)
        except (ArithmeticError, LookupError, TypeError, ValueError, RecursionError):
            raise NotConstant from None

    def _evaluate(self, node: Node) -> Any:
        match node:
            case n.Number():
                return node.value
            case n.String() if node.value is not None:
                return {"store_true": False, "store_false": True}.get(str(node.value), node.value)
            case n.Name() if node.label in _WORDS:
                return _WORDS[node.label]
            case n.Name() | n.Attribute():
                return self._variable(node)
            case n.Tuple():
                return tuple(map(self._value, node.children))
            case n.List():
                return list(map(self._value, node.children))
            case n.Dict() if all(isinstance(pair, n.Pair) for pair in node.children):
                return {self._value(pair.children[0]): self._value(pair.children[1]) for pair in node.children}
            case n.UnaryOp(label="-"):
                return -self._value(node.operand)
            case n.BinOp():
                return self._arithmetic(node.label, self._value(node.left), self._value(node.right))
            case n.Subscript():
                return self._value(node.value)[self._value(node.index)]
            case n.Call(func=n.Name()):
                return _BUILTINS[node.func.label](*map(self._value, node.args))
        raise NotConstant

    def _arithmetic(self, symbol: str, left: Any, right: Any) -> Any:
        if any(isinstance(operand, int) and abs(operand) > MAX_OPERAND for operand in (left, right)):
            raise NotConstant
        if symbol == "**" and abs(right) < 32:
            return left**right
        for sequence, count in (left, right), (right, left):
            if symbol == "*" and hasattr(sequence, "__len__") and len(repr(sequence)) * count > MAX_OPERAND:
                raise NotConstant
        if symbol == "/" and self.python2 and isinstance(left, int) and isinstance(right, int):
            symbol = "//"
        return _OPERATORS[symbol](left, right)

    def _variable(self, node: n.Name | n.Attribute) -> Any:
        if (dotted := self.project.dotted(node)).startswith(_TORCH_NAMES):
            return Reference(dotted)
        for source in self.sources(node):
            with contextlib.suppress(NotConstant):
                return self._value(source)
        if self.project.class_named(node):
            return Reference(last_name(node))
        raise NotConstant
