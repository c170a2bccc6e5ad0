"""Find the old behaviour of a call, an attribute, an operator or a subscript. What is found is kept by type."""

import operator
from collections.abc import Callable
from functools import partial
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from .registry import ARRAY_OPERATOR, BUILTINS, ENTRIES, PLAIN_OPERATOR, TENSOR_OPERATOR, TRACKERS, Function, Member

Members = dict[str, Function]
"""By name, what gets a member from an object; by `=name`, what sets it."""

_members: dict[type, Members] = {}
_families: dict[type, str] = {}
_caches: list[dict[Any, Any]] = [_members, _families]

namers: list[Callable[[Any], str | None]] = []
"""Each says which operation on tensors a callable is, if any."""


def forget() -> None:
    for cache in _caches:
        cache.clear()


def _lineage(kind: type) -> list[str]:
    return [f"{base.__module__}.{base.__qualname__}" for base in kind.__mro__]


def method(name: str, entry: Member) -> Function:
    """The old method, unbound."""

    def today(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(self, name)(*args, **kwargs)

    return entry.around(entry.value() if entry.value else today)


def _find_members(kind: type) -> Members:
    """A subclass's own definition of a name hides the old one."""
    found: Members = {}
    hidden: set[str] = set()
    for base, owner in zip(kind.__mro__, _lineage(kind)):
        for name, entry in ENTRIES.get(owner, {}).items():
            if name not in hidden:
                if entry.setter:
                    found[f"={name}"] = entry.setter
                if entry.getter or entry.value or entry.wrappers:
                    found[name] = entry.getter or partial(MethodType, _Named(name, method(name, entry)))
                hidden.add(name)
        hidden.update(vars(base))
    _members[kind] = found
    return found


class _Named(partial[Any]):
    """An old method. Once bound, it must not be taken for today's and wrapped again."""

    def __new__(cls, name: str, function: Function) -> "_Named":
        self = super().__new__(cls, function)
        vars(self)["__name__"] = name
        return self


class _Receiver(tuple[Any, Members]):
    """A tuple only because that is the quickest object to make and to read."""

    def __getattribute__(self, name: str) -> Any:
        target, members = self
        return members[name](target) if name in members else getattr(target, name)

    def __setattr__(self, name: str, value: Any) -> None:
        target, members = self
        if setter := members.get(f"={name}"):
            setter(target, value)
        else:
            setattr(target, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self[0], name)


def of(value: Any) -> Any:
    """`of(x).name` stands for `x.name`."""
    members = _members.get(type(value))
    if members is None:
        members = _find_members(type(value))
    return _Receiver((value, members)) if members else value


def call(function: Any) -> Any:
    """`call(f)(x)` stands for `f(x)`."""
    kind = type(function)
    if kind is not FunctionType:
        if id(function) in BUILTINS:
            return BUILTINS[id(function)]
        if kind is BuiltinMethodType or (kind is MethodType and type(function.__func__) is not _Named):
            function = _rebound(function)
    if TRACKERS:
        for namer in namers:
            if name := namer(function):
                return tracked(name, function)
    return function


def _rebound(function: Any) -> Any:
    """The old form of a method that was taken from its object earlier."""
    owner, name = function.__self__, getattr(function, "__name__", "")
    members = _members.get(type(owner))
    if members is None:
        members = _find_members(type(owner))
    return members[name](owner) if name in members else function


def tracked(name: str, function: Function) -> Function:
    for tracker in TRACKERS:
        function = partial(tracker, name, function)
    return function


def _family(kind: type) -> str:
    if kind not in _families:
        lineage = _lineage(kind)
        numeric = "numpy.ndarray" in lineage or "numpy.generic" in lineage
        _families[kind] = (
            TENSOR_OPERATOR if "torch.Tensor" in lineage else ARRAY_OPERATOR if numeric else PLAIN_OPERATOR
        )
    return _families[kind]


def _find_operator(name: str, *kinds: type) -> Function:
    """`div` and `idiv` are Python 2's `/` and `/=`, which only differ from today's for numbers and arrays."""
    families = [_family(kind) for kind in kinds]
    family = next((family for family in (TENSOR_OPERATOR, ARRAY_OPERATOR) if family in families), PLAIN_OPERATOR)
    modern = {"div": "truediv", "idiv": "itruediv"}.get(name, name)
    function = getattr(operator, modern)
    for spelling in dict.fromkeys((modern, name)):
        if entry := ENTRIES[family].get(spelling):
            function = entry.around(function)
    return tracked(modern, function) if family == TENSOR_OPERATOR else function


def binary(name: str) -> Function:
    found: dict[tuple[type, type], Function] = {}
    _caches.append(found)

    def apply(left: Any, right: Any) -> Any:
        kinds = type(left), type(right)
        function = found.get(kinds) or found.setdefault(kinds, _find_operator(name, *kinds))
        return function(left, right)

    return apply


def unary(name: str) -> Function:
    """An operator whose first operand alone decides."""
    found: dict[type, Function] = {}
    _caches.append(found)

    def apply(*operands: Any) -> Any:
        kind = type(operands[0])
        if kind not in found:
            found[kind] = _find_operator(name, kind)
        return found[kind](*operands)

    return apply


getitem, setitem = unary("getitem"), unary("setitem")


class _Indexed(tuple[Any]):
    def __getitem__(self, index: Any) -> Any:
        (target,) = self
        return getitem(target, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        (target,) = self
        setitem(target, index, value)

    def __delitem__(self, index: Any) -> None:
        (target,) = self
        del target[index]


def at(value: Any) -> Any:
    """`at(x)[i]` stands for `x[i]`."""
    family = _families.get(type(value)) or _family(type(value))
    return value if family is PLAIN_OPERATOR else _Indexed((value,))


_ARITHMETIC = ("add", "sub", "mul", "div", "truediv", "floordiv", "mod", "pow", "matmul", "xor", "lshift", "rshift")
UPDATES = tuple(f"i{name}" for name in (*_ARITHMETIC, "and", "or"))
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")

OPERATORS: dict[str, Function] = {
    **{name: binary(name) for name in (*_ARITHMETIC, "and_", "or_", *UPDATES, *COMPARISONS)},
    **{name: unary(name) for name in ("neg", "invert", "abs")},
}
