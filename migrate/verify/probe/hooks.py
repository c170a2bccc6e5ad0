"""Patch a module right after the program imports it, without importing it ourselves."""

from __future__ import absolute_import

import functools
import sys

MYPY = False
if MYPY:
    from typing import Any, Callable, Iterable

_waiting = {}  # type: dict[str, list[Callable[[Any], None]]]


def after_import(name, callback):
    # type: (str, Callable[[Any], None]) -> None
    """Call `callback(module)` once `name` is imported: now, if it already is. Callbacks run in the order given."""
    if name in sys.modules:
        callback(sys.modules[name])
        return
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    _waiting.setdefault(name, []).append(callback)


def wrap(owner, name, around):
    # type: (Any, str, Callable[..., Any]) -> Any
    """Make `owner.name(...)` call `around(native, ...)`. Returns the wrapper, or None if there is no such name."""
    native = getattr(owner, name, None)
    if native is None:
        return None

    def wrapper(*args, **kwargs):
        # type: (*Any, **Any) -> Any
        return around(native, *args, **kwargs)

    known = [key for key in functools.WRAPPER_ASSIGNMENTS if hasattr(native, key)]
    functools.update_wrapper(wrapper, native, known, ["__dict__"] if hasattr(native, "__dict__") else [])
    if isinstance(owner, type(sys)):
        # Pickle finds a function by these.
        wrapper.__module__, wrapper.__name__, wrapper.__qualname__ = owner.__name__, name, name
        if isinstance(native, type(len)):
            wrapper = _Builtin(wrapper)
    setattr(owner, name, wrapper)
    return wrapper


class _Builtin(object):
    """Like the built-in function that it replaces, it does not become a method when a class holds it."""

    def __init__(self, function):
        # type: (Any) -> None
        functools.update_wrapper(self, function)
        self._function = function

    def __call__(self, *args, **kwargs):
        # type: (*Any, **Any) -> Any
        return self._function(*args, **kwargs)

    def __reduce__(self):
        # type: () -> str
        return str(self._function.__name__)


def imported(names):
    # type: (Iterable[str]) -> None
    for name in names:
        for callback in _waiting.pop(name, []):
            callback(sys.modules[name])


class _Loader(object):
    def __init__(self, loader):
        # type: (Any) -> None
        self._loader = loader

    def __getattr__(self, name):
        # type: (str) -> Any
        return getattr(self._loader, name)

    def exec_module(self, module):
        # type: (Any) -> None
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        imported([name])


class _Finder(object):
    def __init__(self):
        # type: () -> None
        self._busy = set()  # type: set[str]

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if name not in _waiting or name in self._busy:
            return None
        import importlib.util

        self._busy.add(name)
        try:
            spec = importlib.util.find_spec(name)  # type: Any
        finally:
            self._busy.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)
        return spec

    def find_module(self, name, path=None):
        # type: (str, Any) -> Any
        """Python 2's protocol."""
        return self if name in _waiting and name not in self._busy else None

    def load_module(self, name):
        # type: (str) -> Any
        self._busy.add(name)
        try:
            __import__(name)
        finally:
            self._busy.discard(name)
        imported([name])
        return sys.modules[name]


_FINDER = _Finder()  # type: Any
