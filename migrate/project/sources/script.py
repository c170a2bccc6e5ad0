"""A script's bytes as text, in a way that loses none of them."""

import codecs
import re
from typing import NamedTuple

from fixers.syntax import SourceError, parse

_CODING = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
_NOTEBOOK = re.compile(rb'\s*\{\s*"(?:cells|nbformat|metadata)"\s*:')
_ALIASES = {
    r"utf-?8.*|future-fstrings": "utf-8",  # Emacs writes utf-8-unix, which Python accepts
    r"(latin-1|iso-8859-1|iso-latin-1)-.*": "latin-1",
    r"mbcs|ansi": None,  # whichever code page the author's Windows had
}
_UNDECLARED = ("utf-8", "gbk", "latin-1")


class Script(NamedTuple):
    """The text has no BOM, LF if all lines end in CR, and surrogates for bytes that the encoding does not know."""

    text: str
    encoding: str
    bom: bytes = b""
    old_mac: bool = False
    declared: str | None = None

    def encode(self, text: str) -> bytes:
        data = (text.replace("\n", "\r") if self.old_mac else text).encode(self.encoding, "surrogateescape")
        # A coding line counts only in the first two lines, so deleting an import above one must not wake it.
        while not data.isascii() and not self.declared and _declared(data) not in (None, self.encoding):
            data = re.findall(rb"\r\n?|\n|\Z", data)[0].ljust(1, b"\n") + data
        return self.bom + data

    def locate(self, line: int) -> tuple[int | None, int]:
        return None, line


def decode_script(data: bytes) -> Script:
    """Raises SourceError."""
    bom = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8)
    data = data.removeprefix(bom)
    if _NOTEBOOK.match(data) and b'"cell_type"' in data:
        raise SourceError("the file is a notebook; give it the suffix .ipynb", 1)
    declared = _declared(data)
    encoding = "utf-8" if bom else declared or _undeclared(data)
    old_mac = b"\n" not in data and b"\r" in data
    try:
        text = _decode(data, encoding)
        script = Script(text.replace("\r", "\n") if old_mac else text, encoding, bom, old_mac, declared)
        if script.encode(script.text) == bom + data:
            return script
    except LookupError:
        raise SourceError(f"the coding line names an unknown encoding, {encoding!r}", 1) from None
    except UnicodeError:
        pass
    raise SourceError(f"the file is not valid {encoding}, as its coding line claims", 1)


def _declared(data: bytes) -> str | None:
    found = _CODING.match(data)
    if not found:
        return None
    name = found[1].decode().lower().replace("_", "-")
    return next((meant for pattern, meant in _ALIASES.items() if re.fullmatch(pattern, name)), name)


def _decode(data: bytes, encoding: str) -> str:
    """cp932 and Big5 have two codes for some characters. A line with the rarer one stays as bytes."""
    text = data.decode(encoding, "surrogateescape")
    if encoding == "utf-8" or text.encode(encoding, "surrogateescape") == data:
        return text
    lines = ((line, line.decode(encoding, "surrogateescape")) for line in data.splitlines(keepends=True))
    return "".join(
        read if read.encode(encoding, "surrogateescape") == line else line.decode("ascii", "surrogateescape")
        for line, read in lines
    )


def _undeclared(data: bytes) -> str:
    """The encoding matters only to the syntax: in a name, or where a character's second byte is a backslash."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return next((encoding for encoding in _UNDECLARED if _parses(data, encoding)), "utf-8")
    return "utf-8"


def _parses(data: bytes, encoding: str) -> bool:
    try:
        parse(_decode(data, encoding))
    except SourceError:
        return False
    return True
