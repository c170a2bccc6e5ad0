"""The tables that library models register in. A name that ends in `*` covers all that start so."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from fixers.analysis.state import Invocation
from fixers.analysis.values import Atom, Tensor, Value

Result = Atom | Value
H = TypeVar("H")


class Table(Generic[H]):
    def __init__(self) -> None:
        self.exact: dict[str, H] = {}
        self._prefixes: dict[str, H] = {}

    def __call__(self, names: str, within: str = "") -> Callable[[H], H]:
        """Register a model under each of the space-separated names, in each of the modules `within`."""

        def register(model: H) -> H:
            for module in within.split() or [""]:
                for name in names.split():
                    full = f"{module}.{name}" if module else name
                    (self._prefixes if name.endswith("*") else self.exact)[full.removesuffix("*")] = model
            return model

        return register

    def get(self, name: str) -> H | None:
        if name in self.exact:
            return self.exact[name]
        if not name.startswith(tuple(self._prefixes)):
            return None
        fitting = [prefix for prefix in self._prefixes if name.startswith(prefix)]
        return self._prefixes[max(fitting, key=len)]


function: Table[Callable[[Invocation], Result]] = Table()
"""Functions and constructors, by qualified name."""

tensor_op: Table[Callable[[Tensor, Invocation], Result]] = Table()
"""`x.op(...)` and `torch.op(x, ...)` alike, by bare name. The invocation leaves out `x`."""

constants: dict[str, Value] = {}

_members: dict[str, Table[Any]] = {}


def method(names: str, of: str) -> Callable[[Callable[[Any, Invocation], Result]], Any]:
    """Methods of the outside classes `of`. The model also serves the project's subclasses."""
    return _member(names, of, "()")


def attribute_of(names: str, of: str) -> Callable[[Callable[[Any, Invocation], Result]], Any]:
    return _member(names, of, "")


def _member(names: str, classes: str, suffix: str) -> Callable[[H], H]:
    def register(model: H) -> H:
        for name in names.split():
            _members.setdefault(name + suffix, Table())(classes)(model)
        return model

    return register


def find_member(classes: list[str], name: str) -> Callable[[Any, Invocation], Result] | None:
    """`name` ends in `()` for a method."""
    table = _members.get(name)
    return next((model for cls in classes if (model := table.get(cls))), None) if table else None


def returns(value: Result) -> Callable[..., Result]:
    return lambda *_: value
