"""Know a text by its content, and tell an edited port from an edited original."""

import re
from typing import NamedTuple

from migrate.project.writing.journal import digest

_SAMPLE = 12
"""How many lines of each kind are remembered."""


def fingerprint(text: str) -> str:
    """Of the code alone, so that a checkout's line ends and a notebook's outputs do not count."""
    return digest(text.replace("\r\n", "\n").encode("utf-8", "surrogatepass"))[:12]


def line_marks(text: str) -> set[str]:
    """They outlast a formatter's spaces and quotes, and a new comment."""
    lines = (re.sub(r"""#.*|[\s"']""", "", line) for line in text.splitlines())
    return {fingerprint(line)[:6] for line in lines if len(line) > 3}


class Marks(NamedTuple):
    """Of an original: its fingerprint, and a sample of the lines that the migration removed, wrote and kept."""

    fingerprint: str
    removed: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()

    @classmethod
    def of(cls, original: str, port: str) -> "Marks":
        old, new = line_marks(original), line_marks(port)
        kinds = (old - new, new - old, old & new) if original != port else ()
        return cls(fingerprint(original), *(frozenset(sorted(kind)[:_SAMPLE]) for kind in kinds))

    @classmethod
    def read(cls, stored: str) -> "Marks":
        whole, *kinds = stored.split(" ")
        return cls(whole, *(frozenset(re.findall(".{6}", kind)) for kind in kinds))

    def __str__(self) -> str:
        return " ".join([self.fingerprint, *("".join(sorted(kind)) for kind in self[1:])])

    def is_put_back(self, lines: set[str]) -> bool:
        """Whether a text has more of what the migration removed than of what it wrote."""
        return _share(self.removed, lines) > _share(self.written, lines)

    def likeness(self, lines: set[str]) -> float:
        """The share of the port's or of the original's lines that a text has."""
        return max(_share(self.kept | kind, lines) for kind in (self.written, self.removed))


def _share(marks: frozenset[str], lines: set[str]) -> float:
    return len(marks & lines) / len(marks) if marks else 0.0
