"""Python 2's printing, and its files, which made no difference between text and bytes."""

import io
from typing import Any


class _Float(float):
    def __str__(self) -> str:
        text = float.__format__(self, ".12g")
        return f"{text}.0" if text.lstrip("-").isdigit() else text

    def __format__(self, spec: str) -> str:
        return float.__format__(self, spec) if spec else str(self)


def shown(value: Any) -> Any:
    """A float had twelve digits as text, and bytes had no `b''` around them."""
    return _Float(value) if type(value) is float else as_text(value)


def as_text(value: Any) -> Any:
    return value.decode("utf-8", "surrogateescape") if type(value) is bytes else value


def as_bytes(value: Any) -> Any:
    return value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value


def print_statement(comma: bool, file: Any, *values: Any) -> None:
    ends_line = bool(values) and isinstance(values[-1], str) and values[-1].endswith("\n")
    print(*map(shown, values), end="\n" if not comma else "" if ends_line else " ", file=file)


class TextFile(io.TextIOWrapper):
    def write(self, data: Any) -> int:
        return super().write(as_text(data))


class BinaryReader(io.BufferedReader):
    """Code that goes through a file line by line wants text."""

    def __iter__(self) -> Any:
        return map(as_text, iter(self.readline, b""))

    def __next__(self) -> Any:
        return next(iter(self))

    def readlines(self, hint: Any = -1) -> list[Any]:
        return list(self)


class BinaryWriter(io.BufferedWriter):
    def write(self, data: Any) -> int:
        return super().write(as_bytes(data))


def open_file(name: Any, mode: str = "r", buffering: int = -1, **modern: Any) -> Any:
    if modern or "+" in mode:
        return open(name, mode, **modern)
    stream: Any = open(name, mode[0].replace("U", "r") + "b", buffering=0)  # noqa: SIM115
    buffered = (BinaryReader if stream.readable() else BinaryWriter)(stream)
    if "b" in mode:
        return buffered
    newline = None if "U" in mode else "\n"
    return TextFile(buffered, "utf-8", "surrogateescape", newline, line_buffering=buffering in (0, 1))


def binary(file: Any) -> Any:
    """The bytes under a file that was opened as text."""
    if not isinstance(file, TextFile):
        return file
    file.flush()
    return file.buffer
