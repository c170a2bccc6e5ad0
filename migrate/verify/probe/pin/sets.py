"""Give sets of strings one order on every Python: each release hashes strings its own way, whatever the seed.

Only the name `set` in the user's modules changes. Libraries, set displays and set comprehensions keep the built-in.
"""

from __future__ import absolute_import

import sys

from .. import hooks, log, sites

MYPY = False
if MYPY:
    from typing import Any

TEXT = (str, type(b"".decode("ascii")))
OPERATIONS = ("union", "intersection", "difference", "symmetric_difference", "copy")
OPERATORS = ("or", "and", "sub", "xor", "ror", "rand", "rsub", "rxor")


class _AnySet(type):
    def __instancecheck__(cls, instance):
        # type: (Any) -> bool
        return isinstance(instance, set) if cls is SortedSet else type.__instancecheck__(cls, instance)


def _in_order(self):
    # type: (Any) -> Any
    items = list(set.__iter__(self))
    if len(items) > 1 and all(isinstance(item, TEXT) for item in items):
        log.note("Sets of strings were given one order, as the two Pythons hash strings differently.")
        items.sort()
    return iter(items)


def _staying_sorted(name):
    # type: (str) -> Any
    def method(self, *others):
        # type: (Any, *Any) -> Any
        result = getattr(set, name)(self, *others)
        return SortedSet(result) if type(result) is set else result

    return method


_members = {name: _staying_sorted(name) for name in OPERATIONS + tuple("__%s__" % name for name in OPERATORS)}
_members.update(
    __iter__=_in_order,
    __reduce__=lambda self: (set, (list(self),)),
    __reduce_ex__=lambda self, protocol: self.__reduce__(),
    __repr__=lambda self: "{%s}" % ", ".join(map(repr, self)) if self else "set()",
)
SortedSet = _AnySet("set", (set,), _members)  # type: Any


def install():
    # type: () -> None
    hooks.wrap(sys.modules.get("__builtin__") or sys.modules["builtins"], "__import__", _import)


def _import(native, *args, **kwargs):
    # type: (Any, *Any, **Any) -> Any
    """A module's first import statement is our chance to reach its globals."""
    scope = args[1] if len(args) > 1 else None
    if scope and "set" not in scope and not sites.calling_module() and sites.caller().f_globals is scope:
        scope["set"] = SortedSet
    return native(*args, **kwargs)
