"""Write a graph as a pickle, with only those opcodes that torch's safe loader knows."""

import pickle
import struct
from collections.abc import Iterator
from typing import Any

from migrate.checkpoints.graph import Global, Made, Storage

_ENCODE = Global("_codecs", "encode")


def pickled(root: Any) -> tuple[bytes, list[Storage]]:
    """The pickle, and the storages that it names by their places in that list."""
    writer = _Writer()
    waiting = [iter([root])]
    while waiting:  # a model may be nested deeper than Python recurses
        for node in waiting[-1]:
            waiting.append(writer.write(node))
            break
        else:
            waiting.pop()
    return bytes(writer.out + pickle.STOP), writer.storages


class _Writer:
    def __init__(self) -> None:
        self.out = bytearray(pickle.PROTO + b"\x02")
        self.storages: list[Storage] = []
        self._memo: dict[Any, tuple[int, Any]] = {}

    def write(self, node: Any) -> Iterator[Any]:
        """Yields the parts that must be written before it goes on."""
        if node is None or type(node) in (bool, int, float) or node == ():
            self.out += pickle.dumps(node, 2)[2:-1]
        elif (known := self._memo.get(_key(node))) is not None:
            self.out += pickle.LONG_BINGET + struct.pack("<I", known[0])
        elif type(node) is list:
            self._remember(node, pickle.EMPTY_LIST)
            yield from self._marked(node, pickle.APPENDS)
        elif type(node) is dict:
            self._remember(node, pickle.EMPTY_DICT)
            yield from self._entries(node)
        elif type(node) is Made:
            yield from self._made(node)
        elif isinstance(node, str):
            data = node.encode("utf-8", "surrogatepass")
            self._remember(node, pickle.BINUNICODE + struct.pack("<I", len(data)) + data)
        elif type(node) is Global:
            self._remember(node, pickle.GLOBAL + f"{node.module}\n{node.name}\n".encode())
        elif type(node) is bytes:
            yield Made(_ENCODE, (node.decode("latin-1"), "latin1"))
        elif type(node) is Storage:
            self.storages.append(node)
            yield "storage", Global.of(node.kind), str(len(self.storages) - 1), node.device, node.size
            self._remember(node, pickle.BINPERSID)
        else:
            yield from self._marked(node, b"")
            self._remember(node, pickle.TUPLE)

    def _made(self, node: Made) -> Iterator[Any]:
        yield node.maker
        yield node.args
        if _key(node) in self._memo:  # its own arguments hold it
            self.out += pickle.POP * 2
            yield node
            return
        self._remember(node, pickle.NEWOBJ if node.new else pickle.REDUCE)
        yield from self._marked(node.items, pickle.APPENDS)
        yield from self._entries(node.entries)
        if node.state is not None:
            yield node.state
            self.out += pickle.BUILD

    def _entries(self, entries: dict[Any, Any]) -> Iterator[Any]:
        return self._marked([part for pair in entries.items() for part in pair], pickle.SETITEMS)

    def _marked(self, parts: Any, closing: bytes) -> Iterator[Any]:
        if parts:
            self.out += pickle.MARK
            yield from parts
            self.out += closing

    def _remember(self, node: Any, code: bytes) -> None:
        self.out += code
        number = self._memo.setdefault(_key(node), (len(self._memo), node))[0]
        self.out += pickle.LONG_BINPUT + struct.pack("<I", number)


def _key(node: Any) -> Any:
    return node if isinstance(node, str | Global) else id(node)
