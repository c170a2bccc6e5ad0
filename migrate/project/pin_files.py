"""The files that may pin a package, and the text of any file that is not Python."""

import codecs
import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from fixers.requirements.pins import Pin
from fixers.requirements.reading import MANIFESTS, is_named, readable_pins
from migrate.project.tree import Tree

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
"""PowerShell writes UTF-16, and pip reads it."""


class PlainText(NamedTuple):
    text: str
    encoding: str
    mark: bytes

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding, "surrogateescape")


def decode(data: bytes) -> PlainText:
    """Raises UnicodeError."""
    mark = next(filter(data.startswith, _MARKS), b"")
    encoding = _MARKS.get(mark, "utf-8")
    return PlainText(data[len(mark) :].decode(encoding, "surrogateescape"), encoding, mark)


def pin_files_in(tree: Tree, folder: str) -> list[str]:
    paths = matching(tree, folder, ["*"]) + matching(tree, posixpath.join(folder, "requirements"), ["*"])
    return [path for path in paths if is_named(path, MANIFESTS)]


def pins_of(tree: Tree, path: str) -> list[Pin]:
    """None of a file that cannot be read."""
    return readable_pins(path, text_of(tree, path))


def text_of(tree: Tree, path: str) -> str:
    try:
        return decode(tree.read(path)).text
    except (OSError, UnicodeError):
        return ""


def matching(tree: Tree, folder: str, patterns: Sequence[str]) -> list[str]:
    """The patterns are in lower case, and match a name in any case."""
    names = (name for name in tree.files_in(folder) if any(fnmatchcase(name.lower(), each) for each in patterns))
    return [posixpath.join(folder, name) for name in names]
