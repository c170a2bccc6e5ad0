"""Follow a pickle's opcodes, and build the graph of what it holds. Nothing is imported, and nothing called."""

import _compat_pickle
import pickletools
from collections.abc import Callable
from typing import IO, Any

from migrate.checkpoints.graph import Global, Made, OldString, Unreadable

_LITERALS = {"INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT", "BINBYTES"}
_LITERALS |= {"SHORT_BINBYTES", "BINBYTES8", "UNICODE", "SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LARGEST_KEY = 100
"""Parts of a tuple that is a key. Hashing a very deep one would crash Python."""


class Reader:
    """Reads any number of pickles from one file."""

    def __init__(self, persistent: Callable[[Any], Any], encoding: str = "utf-8", budget: int | None = None) -> None:
        self.opcodes: set[str] = set()
        self.protocol = 0
        self._persistent, self._encoding, self._budget = persistent, encoding, budget

    def read(self, stream: IO[bytes]) -> Any:
        self._stack: list[Any] = []
        self._marks: list[list[Any]] = []
        self._memo: dict[int, Any] = {}
        try:
            for opcode, argument, _ in pickletools.genops(_Bounded(stream, self._budget)):  # type: ignore[arg-type]
                self.opcodes.add(opcode.name)
                self._follow(opcode.name, argument)
            return self._stack.pop()
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, DeprecationWarning) as error:
            raise Unreadable(f"its pickle is damaged ({str(error)[:80]})") from None

    def _follow(self, name: str, argument: Any) -> None:
        stack = self._stack
        match name:
            case "BINPUT" | "LONG_BINPUT" | "PUT" | "MEMOIZE":
                self._memo[len(self._memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET" | "GET":
                stack.append(self._memo[argument])
            case _ if name in _LITERALS:
                stack.append(argument)
            case _ if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case "MARK":
                self._marks.append(stack)
                self._stack = []
            case "TUPLE" | "LIST" | "DICT" | "FROZENSET" | "APPENDS" | "SETITEMS" | "ADDITEMS" | "OBJ" | "INST":
                self._stack = self._marks.pop()
                self._close_mark(name, argument, stack)
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(self._take(int(name[-1]))))
            case "EMPTY_LIST" | "EMPTY_DICT":
                stack.append([] if name == "EMPTY_LIST" else {})
            case "APPEND" | "SETITEM":
                self._close_mark(name + "S", None, self._take(1 if name == "APPEND" else 2))
            case "SHORT_BINSTRING" | "BINSTRING" | "STRING":
                stack.append(self._old_string(argument.encode("latin-1")))
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(_global(*(self._take(2) if argument is None else argument.split(" "))))
            case "REDUCE" | "NEWOBJ":
                maker, args = self._take(2)
                stack.append(_made(maker, args, new=name == "NEWOBJ"))
            case "BUILD":
                made, state = self._take(2)
                if type(made) is not Made or made.state is not None:
                    raise ValueError("a state for what takes none")
                made.state = state
                stack.append(made)
            case "BINPERSID" | "PERSID":
                stack.append(self._persistent(stack.pop() if argument is None else argument))
            case "EMPTY_SET":
                stack.append(Made(Global("builtins", "set"), ([],)))
            case "BYTEARRAY8":
                stack.append(Made(Global("builtins", "bytearray"), (bytes(argument),)))
            case "POP" if stack:
                stack.pop()
            case "POP" | "POP_MARK":
                self._stack = self._marks.pop()
            case "DUP":
                stack.append(stack[-1])
            case "PROTO":
                self.protocol = argument
            case "FRAME" | "STOP":
                pass
            case _:
                raise Unreadable(f"its pickle uses the opcode {name}, which torch never wrote")

    def _take(self, count: int) -> list[Any]:
        return [self._stack.pop() for _ in range(count)][::-1]

    def _close_mark(self, name: str, argument: Any, parts: list[Any]) -> None:
        stack = self._stack
        match name:
            case "TUPLE" | "LIST":
                stack.append(tuple(parts) if name == "TUPLE" else parts)
            case "DICT":
                stack.append(_keyed(parts[::2], parts[1::2]))
            case "FROZENSET":
                stack.append(Made(Global("builtins", "frozenset"), (parts,)))
            case "APPENDS":
                (stack[-1].items if type(stack[-1]) is Made else stack[-1]).extend(parts)
            case "SETITEMS":
                (stack[-1].entries if type(stack[-1]) is Made else stack[-1]).update(_keyed(parts[::2], parts[1::2]))
            case "ADDITEMS":
                stack[-1].args[0].extend(parts)
            case _:  # an instance of an old-style class of Python 2
                kind, *args = parts if name == "OBJ" else [_global(*argument.split(" ")), *parts]
                stack.append(_made(kind, tuple(args), new=not args))

    def _old_string(self, data: bytes) -> OldString:
        try:
            text = OldString(data, self._encoding)
            text.guessed = False
        except UnicodeDecodeError:
            text = OldString(data, "latin-1")
            text.guessed = True
        text.data = data
        return text


def _global(module: str, name: str) -> Global:
    if not (isinstance(module, str) and isinstance(name, str) and f"{module}{name}".isprintable()):
        raise ValueError("a class without a proper name")
    renamed = _compat_pickle.NAME_MAPPING.get((module, name))
    return Global(*renamed or (_compat_pickle.IMPORT_MAPPING.get(module, str(module)), str(name)))


def _made(maker: Any, args: Any, new: bool) -> Made:
    if type(maker) is Made:
        raise Unreadable(f"it calls what {maker.name} returns, which cannot be known without running it")
    if type(maker) is not Global or type(args) is not tuple:
        raise ValueError("a call of something that is no class or function")
    if str(maker) == "collections.OrderedDict" and args:  # as Python 2 wrote it
        return Made(maker, entries=_keyed([key for key, _ in args[0]], [value for _, value in args[0]]))
    return Made(maker, args, new)


def _keyed(keys: list[Any], values: list[Any]) -> dict[Any, Any]:
    for key in keys:
        parts = [key]
        for part in parts:
            parts += part if isinstance(part, tuple) else ()
            if len(parts) > _LARGEST_KEY:
                raise ValueError("a key with too many parts")
    return dict(zip(keys, values, strict=True))


class TooLarge(Unreadable):
    """The pickle is longer than the caller wants to wait for."""


class _Bounded:
    """A stream that takes no length on trust, and tells a pickle that was cut short from a damaged one."""

    def __init__(self, stream: IO[bytes], budget: int | None) -> None:
        self._stream, self._budget = stream, float("inf") if budget is None else budget

    def read(self, size: int) -> bytes:
        self._budget -= 1 + size // 1000
        pieces = []
        while size > 0:
            if not (piece := self._stream.read(min(size, 1 << 24))):
                raise Unreadable("it ends in the middle of its pickle, so it was cut short")
            if self._budget < 0:
                raise TooLarge("its pickle is too large to look into")
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)

    def readline(self) -> bytes:
        line = self._stream.readline(1 << 24)
        if not line.endswith(b"\n"):
            raise Unreadable("it ends in the middle of its pickle, so it was cut short")
        return line
