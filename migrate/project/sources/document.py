"""A file's Python text, and the way back from edited text to bytes that differ only in the edits."""

from pathlib import Path
from typing import Protocol

from fixers.syntax.errors import SourceError
from migrate.project.sources.notebook import Notebook
from migrate.project.sources.script import decode_script

MAX_SCRIPT_BYTES = 5_000_000
MAX_NOTEBOOK_BYTES = 200_000_000


class Document(Protocol):
    @property
    def text(self) -> str: ...

    def encode(self, text: str) -> bytes:
        """The file's bytes with `text` in place of its code. Raises SourceError."""

    def locate(self, line: int) -> tuple[int | None, int]:
        """The notebook cell, counted from 1, and the line in it."""


def read_document(path: Path) -> Document:
    """Raises OSError and SourceError."""
    check_size(path.name, path.stat().st_size)
    return decode_document(path.name, path.read_bytes())


def decode_document(name: str, data: bytes) -> Document:
    """Raises SourceError."""
    check_size(name, len(data))
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise SourceError("the file is UTF-16, which Python and Jupyter cannot read; save it as UTF-8", 1)
    return Notebook(data, MAX_SCRIPT_BYTES) if name.lower().endswith(".ipynb") else decode_script(data)


def check_size(name: str, size: int) -> None:
    limit = MAX_NOTEBOOK_BYTES if name.lower().endswith(".ipynb") else MAX_SCRIPT_BYTES
    if size > limit:
        raise SourceError(f"the file is larger than the limit of {limit // 1_000_000} MB", 1)
