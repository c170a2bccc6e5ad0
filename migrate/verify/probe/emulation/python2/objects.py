"""Python 2's protocols for classes, exceptions and comparisons."""

import operator
import sys
from numbers import Number
from typing import Any

from ..registry import Function

_RENAMED = {
    "next": "__next__",
    "__nonzero__": "__bool__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
    "__idiv__": "__itruediv__",
}


def _calling(name: str) -> Function:
    return lambda self, *args: getattr(self, name)(*args)


def _comparing(test: Function) -> Function:
    return lambda self, other: test(self.__cmp__(other), 0)


def old_class(name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
    """Serves as the metaclass of a class that defines one of the old special names."""
    for old, new in _RENAMED.items():
        if old in members:
            members.setdefault(new, _calling(old))
    if "__cmp__" in members:
        for test in ("lt", "le", "gt", "ge", "eq", "ne"):
            members.setdefault(f"__{test}__", _comparing(getattr(operator, test)))
    if "__eq__" in members:
        members.setdefault("__hash__", next((base.__hash__ for base in bases), object.__hash__))
    kinds = [members.pop("__metaclass__", type), *map(type, bases)]
    made_by = next((kind for kind in kinds if all(issubclass(kind, other) for other in kinds)), kinds[0])
    return made_by(name, bases, members)


def exception(kind: Any, value: Any, traceback: Any = None) -> BaseException:
    """`raise kind, value, traceback`."""
    if isinstance(kind, BaseException):
        value = kind
    elif not isinstance(value, kind):
        value = kind(*(value if isinstance(value, tuple) else () if value is None else (value,)))
    return value.with_traceback(traceback)


def cmp(left: Any, right: Any) -> int:
    """Anything could be compared: None came first, then numbers, then the rest by the name of its type."""
    try:
        return int(bool(left > right)) - int(bool(left < right))
    except TypeError:
        if type(left) is type(right) and isinstance(left, list | tuple):
            return next(filter(None, map(cmp, left, right)), len(left) - len(right))
        if left is right:
            return 0
        if _rank(left) == _rank(right):
            raise
        return -1 if _rank(left) < _rank(right) else 1


def _rank(value: Any) -> tuple[int, str]:
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        raise TypeError("a tensor cannot be compared with this")
    return (0, "") if value is None else (1, "") if isinstance(value, Number) else (2, type(value).__name__)
