"""Work out an expression that depends only on the versions of libraries, through its flags and helpers."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version as Release

from fixers.analysis.facts import Facts
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **ORDERINGS,
    "==": operator.eq,
    "!=": operator.ne,
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
}
_ARITHMETIC = {"+": operator.add, "*": operator.mul}
_PARSERS = ("LooseVersion", "StrictVersion", "parse_version", "parse", "Version", "TorchVersion")
_BUILTINS: dict[str, Any] = {
    f"builtins.{it.__name__}": it for it in (float, int, str, bool, tuple, list, any, all, len)
}
_BUILTINS |= {f"re.{it.__name__}": it for it in (re.findall, re.split)}
_FUNCTIONS: dict[str, Any] = _BUILTINS | {"builtins.map": lambda *given: list(map(*given))}
_FUNCTIONS |= {f"operator.{name}": getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")}
_STRING_METHODS = ("startswith", "split", "rsplit", "partition", "replace", "strip", "find", "join")
_FIELDS = ("major", "minor", "micro", "release", "base_version")
_CONSTANTS = {"None": None, "True": True, "False": False}

Locals = Mapping[str, Any]


class Undecided(Exception):
    """It depends on more than the libraries."""


class Reading:
    """One set of installed versions, by package."""

    def __init__(self, facts: Facts, versions: Mapping[str, str]) -> None:
        self.facts, self.versions = facts, versions
        self.asked = 0
        """How often a library was consulted. A test that never does so is one of the program's own settings."""
        self.consulted: set[str] = set()
        self._open: set[int] = set()

    def outcome(self, test: Node) -> bool | None:
        before = self.asked
        try:
            answer = bool(self.value(test, {}))
        except (Undecided, ValueError, TypeError, IndexError, AttributeError, KeyError):
            return None
        return answer if self.asked > before else None

    def version(self, package: str) -> str:
        self.asked += 1
        self.consulted.add(package)
        return self.versions[package]

    def binder(self, node: Node) -> Node:
        """The one place that gives a variable its value."""
        [only] = self.facts.definitions.of(node)
        return only

    def value(self, node: Node, known: Locals) -> Any:
        def of(part: Node) -> Any:
            return self.value(part, known)

        if isinstance(node, n.Name) and node.label in known:
            return known[node.label]
        if isinstance(node, n.Name | n.Attribute) and (name := self.facts.name(node)):
            return self.named(name)
        match node:
            case n.Empty():
                return None
            case n.Number() | n.String(children=[]):
                return node.value
            case n.Tuple() | n.List():
                return (tuple if isinstance(node, n.Tuple) else list)(map(of, node.children))
            case n.Slice():
                return slice(*map(of, node.children))
            case n.Subscript():
                return of(node.value)[of(node.index)]
            case n.UnaryOp(label="not"):
                return not of(node.operand)
            case n.UnaryOp(label="-"):
                return -of(node.operand)
            case n.BinOp() if node.label in _ARITHMETIC and type(left := of(node.left)) in (int, float):
                return _ARITHMETIC[node.label](left, float(of(node.right)))
            case n.BoolOp():
                return self.boolean(node, known)
            case n.IfExp():
                return of(node.body if of(node.test) else node.orelse)
            case n.Compare():
                sides = list(map(of, node.children))
                return all(map(self._compare, node.label.split(","), sides, sides[1:]))
            case n.Comprehension(
                element=element, clauses=[n.ForClause(target=n.Name(label=each), conditions=[]) as loop]
            ):
                return [self.value(element, {**known, each: item}) for item in of(loop.iterable)]
            case n.Call(starred=False):
                return self.call(node, known)
            case n.Name() if node.label in _CONSTANTS:
                return _CONSTANTS[node.label]
            case n.Attribute(value=n.Call(func=Node(label="get_distribution"), args=[package]), label="version"):
                return self.version(of(package))
            case n.Attribute() if node.label in _FIELDS and not self.facts.definitions.of(node):
                return getattr(of(node.value), node.label)
            case n.Name() | n.Attribute():
                return self._variable(node)
        raise Undecided

    def named(self, name: str) -> Any:
        package = re.fullmatch(r"(\w+)(?:\.version|\.Image)?\.(?:__version__|PILLOW_VERSION)|(sys)\.version", name)
        return self.version(package[1] or package[2]) if package else _FUNCTIONS[name]

    def boolean(self, node: n.BoolOp, known: Locals) -> Any:
        return (all if node.label == "and" else any)([self.value(part, known) for part in node.children])

    def call(self, call: n.Call, known: Locals) -> Any:
        name, given = self.facts.name(call.func) or "", [self.value(part, known) for part in call.args]
        last = name.rpartition(".")[2]
        if last == "compare_version":
            package, compare, text = given
            return compare(Release(self.version(package)), Release(text))
        if last == "RequirementCache":
            package, wanted = re.split(r"(?=[<>=!~])", given[0], maxsplit=1)
            return self.version(package.strip()) in SpecifierSet(wanted)
        if name in ("importlib.metadata.version", "importlib_metadata.version"):
            return self.version(*given)
        if name == "platform.python_version":
            return self.version("sys")
        if last in _PARSERS:
            return Release(*given)
        if len(given) < len(call.arguments):
            raise Undecided
        if call.receiver and call.method in _STRING_METHODS and name not in _FUNCTIONS:
            return getattr(str(self.value(call.receiver, known)), call.method)(*given)
        if name:
            return _FUNCTIONS[name](*given)
        [helper] = self.facts.callees(call)
        names = [parameter.name for parameter in helper.parameters.items]
        return self._inside(_returned(helper), dict(zip(names, given, strict=True)))

    def _compare(self, label: str, left: Any, right: Any) -> Any:
        """Since 1.10, torch's version is a string that compares as a release does."""
        own = self.versions["torch"]
        clever = label in ORDERINGS and own in (left, right) and Release(own) >= Release("1.10")
        if clever or Release in (type(left), type(right)) and "in" not in label:
            left, right = (Release(".".join(map(str, x)) if type(x) is tuple else str(x)) for x in (left, right))
        return _COMPARISONS[label](left, right)

    def _variable(self, node: Node) -> Any:
        before = self.asked
        match target := self.binder(node):
            case Node(parent=n.Assign(value=source) | n.AnnAssign(value=source)):
                found = self._inside(source, {})
            case Node(parent=n.Tuple(parent=n.Assign(value=source)) as targets):
                found = dict(zip(targets.children, self._inside(source, {}), strict=True))[target]
            case _:
                raise Undecided
        if isinstance(target, n.Attribute) and set(self.facts.origins(node)) - set(self.facts.origins(source)):
            raise Undecided  # it is set from outside its class too
        if self.asked == before and (found is None or isinstance(found, int)):
            raise Undecided  # a setting, which users change
        return found

    def _inside(self, node: Node, known: Locals) -> Any:
        if node.site in self._open:
            raise Undecided
        self._open.add(node.site)
        try:
            return self.value(node, known)
        finally:
            self._open.remove(node.site)


def _returned(helper: n.FunctionDef | n.Lambda) -> Node:
    if isinstance(helper, n.Lambda):
        return helper.body
    *earlier, last = helper.body.statements
    plain = all(
        isinstance(it, n.Assign | n.Import | n.ImportFrom) or type(it.children[0]) is n.String for it in earlier
    )
    if not plain or not isinstance(last, n.Return):
        raise Undecided
    return last.value
