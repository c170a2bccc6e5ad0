"""The stand-ins that `x.a += 1`, `x[i] += 1` and `a < b < c` need."""

from typing import Any

from .dispatch import COMPARISONS, OPERATORS, UPDATES, at, of
from .watching import see


class Operand:
    """Applies the era's operator where Python's own syntax has to stay."""

    __slots__ = ("value", "classic")

    def __init__(self, value: Any, classic: bool = False) -> None:
        self.value, self.classic = value, classic

    def __itruediv__(self, other: Any) -> Any:
        return OPERATORS["idiv" if self.classic else "itruediv"](self.value, other)


def _forward(name: str) -> None:
    apply = OPERATORS[name]

    def method(self: Operand, other: Any) -> Any:
        return apply(self.value, other.value if type(other) is Operand else other)

    setattr(Operand, f"__{name}__", method)


for _name in {*UPDATES, *COMPARISONS} - {"itruediv", "idiv"}:
    _forward(_name)


class _Updated(tuple[Any, bool, int | None]):
    def __getattribute__(self, name: str) -> Operand:
        target, classic, site = self
        return _operand(getattr(of(target), name), classic, site)

    def __setattr__(self, name: str, value: Any) -> None:
        target, _, _ = self
        setattr(of(target), name, value)

    def __getitem__(self, index: Any) -> Any:
        target, classic, site = self
        return _operand(at(target)[index], classic, site)

    def __setitem__(self, index: Any, value: Any) -> None:
        target, _, _ = self
        at(target)[index] = value


def _operand(value: Any, classic: bool, site: int | None) -> Operand:
    return Operand(value if site is None else see(site, value), classic)


def updating(target: Any, classic: bool, site: int | None) -> Any:
    """`updating(x, ...).a += 1` stands for `x.a += 1`."""
    return _Updated((target, classic, site))
