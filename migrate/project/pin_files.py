"""The files that may pin a package, and their text."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase

from migrate.project.tree import Tree

_NAMES = (
    *("*requirements*.txt", "requirements*.in", "constraints*.txt"),
    *("setup.py", "setup.cfg", "pyproject.toml", "pipfile"),
    *("*environment*.y*ml", "env*.y*ml", "conda*.y*ml"),
)
_BYTE_ORDER_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
"""PowerShell writes UTF-16, and pip reads it. The mark stays in the text, so that it is written back."""


def pin_files_in(tree: Tree, folder: str) -> list[str]:
    return matching(tree, folder, _NAMES) + matching(tree, posixpath.join(folder, "requirements"), ["*.txt", "*.in"])


def matching(tree: Tree, folder: str, patterns: Sequence[str]) -> list[str]:
    """The patterns are in lower case, and match a name in any case."""
    names = (name for name in tree.files_in(folder) if any(fnmatchcase(name.lower(), each) for each in patterns))
    return [posixpath.join(folder, name) for name in names]


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding. Raises UnicodeError."""
    encoding = _BYTE_ORDER_MARKS.get(data[:2], "utf-8")
    return data.decode(encoding, "surrogateescape"), encoding
