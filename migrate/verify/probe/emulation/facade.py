"""What instrumented code gets in place of a module: the same one, but for the members that the era had otherwise.

The real module stays as it is, so torch's own code and other libraries see no change.
"""

from functools import partial
from importlib import import_module
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from . import release
from .registry import ENTRIES, MODULES, PACKAGES, Member, computed

_facades: dict[str, Any] = {}


class Facade(ModuleType):
    pass


class Emulated(partial[Any]):
    """A module's function. A model that keeps one as an attribute can still be pickled and copied."""

    owner: str
    __name__: str

    def __reduce__(self) -> tuple[Any, ...]:
        return member, (self.owner, self.__name__)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("__wrapped__"), name)


def emulated(owner: str, name: str, function: Any, today: Any = None) -> Emulated:
    result = Emulated(function)
    vars(result).update(owner=owner, __name__=name, __module__=owner, __wrapped__=today or function)
    return result


def member(owner: str, name: str) -> Any:
    return getattr(module_named(owner), name)


def module_named(name: str) -> Any:
    if name not in MODULES:
        return disguise(import_module(name))
    target = MODULES[name]
    return _facades.get(name) or _make(module_named(target) if target else ModuleType(name), name)


def disguise(value: Any) -> Any:
    if isinstance(value, ModuleType) and not isinstance(value, Facade):
        name = getattr(value, "__name__", "")
        if name.partition(".")[0] in PACKAGES:
            found = _facades.get(name)
            return found if found is not None and found.__wrapped_module__ is value else _make(value, name)
    return value


def _resolve(module: Any, owner: str, name: str, entry: Member) -> Any:
    if entry.value and not entry.wrappers:
        value = entry.value()
        ours = isinstance(value, FunctionType) and value.__module__.startswith(__package__)
        return emulated(owner, name, value) if ours else disguise(value)
    today = entry.value() if entry.value else getattr(module, name)
    if entry.value or not isinstance(today, FunctionType | BuiltinFunctionType):
        return emulated(owner, name, entry.around(today), today)

    def latest(*args: Any, **kwargs: Any) -> Any:
        """The recorder, or a test's mock, may replace the function later."""
        return getattr(module, name)(*args, **kwargs)

    return emulated(owner, name, partial(_input_first, entry.around(latest)), today)


def _input_first(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Spares each wrapper the spelling `torch.div(input=a, other=b)`."""
    if kwargs and not args and "input" in kwargs:
        args = (kwargs.pop("input"),)
    return function(*args, **kwargs)


def _make(module: Any, owner: str) -> Any:
    entries = ENTRIES[owner]
    known: dict[str, Any] = {"__wrapped_module__": module}

    class Module(Facade):
        def __getattribute__(self, name: str) -> Any:
            if name in known:
                return known[name]
            if name in entries:
                entry = entries[name]
                if entry.getter:
                    return entry.getter()
                return known.setdefault(name, _resolve(module, owner, name, entry))
            if name == "__dict__":
                return {**vars(module), **{key: getattr(self, key) for key in entries if key in vars(module)}}
            value = getattr(module, name)
            return disguise(value) if isinstance(value, ModuleType) else value

        def __setattr__(self, name: str, value: Any) -> None:
            if name in entries:
                known[name] = value
            else:
                setattr(module, name, value)

        def __delattr__(self, name: str) -> None:
            if known.pop(name, None) is None:
                delattr(module, name)

        def __dir__(self) -> list[str]:
            return sorted({*dir(module), *entries})

        def __repr__(self) -> str:
            return repr(module)

    if "__call__" in entries:
        Module.__call__ = lambda self, *args, **kwargs: self.__call__(*args, **kwargs)  # type: ignore[method-assign]
    _facades[owner] = Module(owner)
    return _facades[owner]


def lookup(target: str) -> Any:
    """`module:attribute`, as the era had it."""
    owner, _, path = target.partition(":")
    found = module_named(owner)
    for name in filter(None, path.split(".")):
        found = getattr(found, name)
    return found


def moved(until: str, table: dict[str, str]) -> None:
    """Old dotted names, each with today's `module:attribute`."""
    for name, target in table.items():
        computed(until, name)(partial(lookup, target))


def gone(until: str, table: dict[str, str | None]) -> None:
    """Modules that are gone, each with the one that has its contents."""
    if release.before(until):
        for name, target in table.items():
            MODULES[name] = target
            if "." in name:
                computed(until, name)(partial(module_named, name))
