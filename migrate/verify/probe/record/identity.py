"""Remember something about a tensor or module without touching it or keeping it alive."""

from __future__ import absolute_import

import collections
import weakref

MYPY = False
if MYPY:
    from typing import Any


class ByIdentity(object):
    """A weak mapping that never calls `==`, which tensors redefine."""

    def __init__(self):
        # type: () -> None
        self._entries = collections.OrderedDict()  # type: dict[int, tuple[Any, Any]]

    def get(self, key, default=None):
        # type: (Any, Any) -> Any
        entry = self._entries.get(id(key))
        return default if entry is None else entry[1]

    def set(self, key, value):
        # type: (Any, Any) -> None
        number, entries = id(key), self._entries
        reference = entries[number][0] if number in entries else weakref.ref(key, lambda _: entries.pop(number, None))
        entries[number] = reference, value

    def items(self):
        # type: () -> list[tuple[Any, Any]]
        pairs = [(reference(), value) for reference, value in list(self._entries.values())]
        return [pair for pair in pairs if pair[0] is not None]

    def clear(self):
        # type: () -> None
        self._entries.clear()
