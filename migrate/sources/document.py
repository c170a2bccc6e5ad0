"""A file's Python text, and the way back from edited text to bytes that differ only in the edits."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from fixers.syntax.errors import SourceError
from migrate.sources.notebook import Notebook

MAX_SCRIPT_BYTES = 5_000_000
MAX_NOTEBOOK_BYTES = 200_000_000

_CODING = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")


class Document(Protocol):
    @property
    def text(self) -> str: ...

    def encode(self, text: str) -> bytes:
        """The file's bytes with `text` in place of its code. Raises SourceError."""

    def locate(self, line: int) -> tuple[int | None, int]:
        """The notebook cell, counted from 1, and the line in it."""


@dataclass(frozen=True)
class Script:
    text: str
    encoding: str

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")

    def locate(self, line: int) -> tuple[int | None, int]:
        return None, line


def read_document(path: Path) -> Document:
    """Raises OSError and SourceError."""
    check_size(path.name, path.stat().st_size)
    return decode_document(path.name, path.read_bytes())


def decode_document(name: str, data: bytes) -> Document:
    """Raises SourceError."""
    check_size(name, len(data))
    return Notebook(data) if name.endswith(".ipynb") else _decode_script(data)


def check_size(name: str, size: int) -> None:
    limit = MAX_NOTEBOOK_BYTES if name.endswith(".ipynb") else MAX_SCRIPT_BYTES
    if size > limit:
        raise SourceError(f"the file is larger than the limit of {limit // 1_000_000} MB", 1)


def _decode_script(data: bytes) -> Script:
    """Bytes that the encoding does not know pass through as surrogates. A BOM stays in the text."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise SourceError("the file is UTF-16, which Python cannot run; save it as UTF-8", 1)
    declared = _CODING.match(data)
    encoding = declared[1].decode() if declared else "utf-8"
    if re.match(r"utf[-_]?8", encoding, re.IGNORECASE):  # Emacs writes utf-8-unix, which Python accepts
        encoding = "utf-8"
    try:
        script = Script(data.decode(encoding, "surrogateescape"), encoding)
        if script.encode(script.text) == data:
            return script
    except LookupError:
        raise SourceError(f"the coding line names an unknown encoding, {encoding!r}", 1) from None
    except UnicodeError:
        pass
    raise SourceError(f"the file is not valid {encoding}, as its coding line claims", 1)
