"""How a test of a version or of a feature comes out with today's libraries."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fixers.analysis.facts import Facts
from fixers.analysis.version_reading import Locals, Reading, Undecided
from fixers.analysis.version_tests import versions_with
from fixers.releases.era import CURRENT_PYTHON, Version, show_version
from fixers.releases.interfaces import Interfaces
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

PYTHON_FLAGS = {f"{six}.PY{major}": major for six in ("six", "torch._six", "future.utils") for major in (2, 3)}


class _VersionInfo(NamedTuple):
    major: int
    minor: int
    micro: int = 0


class _Members(NamedTuple):
    """What `dir` gives for a module."""

    interfaces: Interfaces
    owner: str

    def __contains__(self, name: object) -> bool:
        return _known(self.interfaces.exists(f"{self.owner}.{name}"))


def _known(answer: Any) -> Any:
    if answer is None:
        raise Undecided
    return answer


class Today(Reading):
    def __init__(
        self,
        facts: Facts,
        target: Version,
        interfaces: Interfaces,
        last_run: Callable[[list[Node]], Node],
        python: Version = CURRENT_PYTHON,
    ) -> None:
        """`last_run` picks, of the places that set a flag, the one that counts."""
        super().__init__(facts, interfaces.versions | versions_with(f"{show_version(target)}.1"))
        self._interfaces, self._last_run, self._python = interfaces, last_run, python

    def binder(self, node: Node) -> Node:
        binders = self.facts.definitions.of(node)
        if len(binders) == 1:
            return binders[0]
        self.asked += 1
        return self._last_run(binders)

    def named(self, name: str) -> Any:
        info = _VersionInfo(*self._python)
        if name in PYTHON_FLAGS:
            self.asked += 1
            return PYTHON_FLAGS[name] == info.major
        if name == "sys.version":
            self.asked += 1
            return ".".join(map(str, info))
        if name.startswith("sys.version_info"):
            self.asked += 1
            return info if name.endswith("info") else getattr(info, name[17:], None)
        return super().named(name)

    def boolean(self, node: n.BoolOp, known: Locals) -> Any:
        """One operand can settle it, whatever the others are."""
        settles = node.label == "or"
        if not known and any(self.outcome(part) is settles for part in node.children):
            return settles
        return super().boolean(node, known)

    def value(self, node: Node, known: Locals) -> Any:
        match node:
            case (
                n.Attribute(label="parameters", value=n.Call(func=Node(label="signature"), args=[function]))
                | n.Attribute(label="args", value=n.Call(func=Node(label="getfullargspec"), args=[function]))
                | n.Attribute(label="co_varnames", value=n.Attribute(label="__code__", value=function))
            ):
                return _known(self._interfaces.parameters(self._library(function).removesuffix(".__init__")))
            case n.Attribute(label="parameters", value=n.Name() as signature):
                match self.binder(signature).parent:
                    case n.Assign(value=n.Call(func=Node(label="signature"), args=[function])):
                        return _known(self._interfaces.parameters(self._library(function).removesuffix(".__init__")))
        return super().value(node, known)

    def call(self, call: n.Call, known: Locals) -> Any:
        match self.facts.name(call.func), call.args:
            case "builtins.hasattr", [owner, name]:
                return self.value(name, known) in _Members(self._interfaces, self._library(owner))
            case "builtins.getattr", [owner, name, default]:
                return self.value(name, known) in _Members(self._interfaces, self._library(owner)) or self.value(
                    default, known
                )
            case "builtins.dir", [owner]:
                return _Members(self._interfaces, self._library(owner))
        return super().call(call, known)

    def _library(self, node: Node) -> str:
        self.asked += 1
        name: str = _known(self.facts.name(node))
        return name
