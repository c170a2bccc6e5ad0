"""Changes as a unified diff that `git apply` and `patch -p1` take."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.run.result import Result
from migrate.words import printable


def shown_prefix(root: Path) -> str:
    """What to put before a path so that it is right from the current folder, if the project lies in it."""
    here = Path.cwd().resolve()
    return f"{root.relative_to(here).as_posix()}/" if root.is_relative_to(here) and root != here else ""


def patch(result: Result) -> bytes:
    prefix = shown_prefix(result.root)
    return b"".join(
        line for path, change in result.changes.items() for line in unified(prefix + path, change.before, change.after)
    )


def unified(path: str, before: bytes | None, after: bytes) -> Iterator[bytes]:
    """Lines end at LF alone, as git has it."""
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", data) for data in (before or b"", after))
    source = b"/dev/null" if before is None else _name(f"a/{path}")
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, source, _name(f"b/{path}")):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _name(path: str) -> bytes:
    """In quotes and with octal escapes, if it could be misread as it stands."""
    name = path.encode("utf-8", "surrogateescape")
    if printable(path) == path and not re.search(r'[\t"\\]', path):
        return name + b"\t" * (" " in path)
    return b'"%b"' % re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name)
