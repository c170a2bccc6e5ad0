"""What a pickle holds, as a graph in which classes and calls are only named.

Numbers, strings, bytes, tuples, lists and dicts stand for themselves.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

DTYPES = {
    "torch.DoubleStorage": ("F64", 8),
    "torch.FloatStorage": ("F32", 4),
    "torch.HalfStorage": ("F16", 2),
    "torch.BFloat16Storage": ("BF16", 2),
    "torch.LongStorage": ("I64", 8),
    "torch.IntStorage": ("I32", 4),
    "torch.ShortStorage": ("I16", 2),
    "torch.CharStorage": ("I8", 1),
    "torch.ByteStorage": ("U8", 1),
    "torch.BoolStorage": ("BOOL", 1),
    "torch.ComplexFloatStorage": ("C64", 8),
    "torch.ComplexDoubleStorage": (None, 16),
    "torch.QUInt8Storage": (None, 1),
    "torch.QInt8Storage": (None, 1),
    "torch.QInt32Storage": (None, 4),
    "torch.QUInt4x2Storage": (None, 1),
    "torch.QUInt2x4Storage": (None, 1),
    "torch.storage.UntypedStorage": (None, 1),
}
"""By kind of storage: what safetensors calls its elements, and their size in bytes."""


class Unreadable(Exception):
    """The file cannot be read or converted. The message gives the cause, as in "it is empty"."""


@dataclass(frozen=True)
class Global:
    """A class or a function, by today's name for the standard library's."""

    module: str
    name: str

    @classmethod
    def of(cls, dotted: str) -> "Global":
        module, _, name = dotted.rpartition(".")
        return cls(module, name)

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


class OldString(str):
    """A `str` of Python 2, which may be text or bytes."""

    data: bytes
    guessed: bool
    """Whether it was not in the given encoding, and was read as Latin-1."""


@dataclass(eq=False, repr=False)
class Made:
    """What a call would give, with the state and the items that it then gets."""

    maker: Global
    args: tuple[Any, ...] = ()
    new: bool = False
    """Made by `__new__` alone, as instances usually are."""
    state: Any = None
    items: list[Any] = field(default_factory=list)
    entries: dict[Any, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.maker)


@dataclass(eq=False, repr=False)
class Storage:
    """The memory of one or more tensors. Its bytes stay in the file."""

    kind: str
    size: int
    """In elements."""
    device: str = "cpu"
    open: Callable[[], IO[bytes]] | None = None
    """Gives a stream that stands at its first byte."""

    @property
    def length(self) -> int:
        return self.size * DTYPES[self.kind][1]

    def chunks(self, offset: int = 0, size: int | None = None) -> Iterator[bytes]:
        """The bytes of these elements; by default, of all."""
        assert self.open
        width = DTYPES[self.kind][1]
        with self.open() as stream:
            stream.seek(offset * width, os.SEEK_CUR)
            left = self.length if size is None else size * width
            while left:
                if not (chunk := stream.read(min(left, 1 << 20))):
                    raise Unreadable("it ends in the middle of a tensor, so it was cut short")
                left -= len(chunk)
                yield chunk


class StorageView(NamedTuple):
    """A part of a storage, which only the older formats have."""

    storage: Storage
    offset: int
    size: int


def entries_of(node: Any) -> dict[Any, Any] | None:
    """The entries of a dict, or of an instance of any of its subclasses."""
    if type(node) is Made and (node.entries or node.name == "collections.OrderedDict"):
        return node.entries
    return node if type(node) is dict else None


def attributes_of(node: Any) -> dict[Any, Any]:
    return (entries_of(node.state) if type(node) is Made else None) or {}


def ordered(entries: dict[Any, Any] | None = None) -> Made:
    return Made(Global("collections", "OrderedDict"), entries=entries or {})


def walk(root: Any) -> Iterator[Any]:
    """Every node once, parents first. A node may be changed when it is given."""
    waiting, seen = [root], {}
    while waiting:
        node = waiting.pop()
        if node is None or type(node) in (int, float, bool, str) or id(node) in seen:
            continue
        seen[id(node)] = node
        yield node
        if type(node) is Made:
            waiting += [node.state, node.entries, node.items, node.args, node.maker]
        elif type(node) is dict:
            waiting += [part for pair in reversed(node.items()) for part in reversed(pair)]
        elif isinstance(node, list | tuple):
            waiting += reversed(node)
