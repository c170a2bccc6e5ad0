"""Find the changes whose `messages` show in a pasted text."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from fixers.releases.changes import ReleaseChange, changes

_NOISE = re.compile(r"\x1b\[[\d;]*m|^[ \t]*(?:> )+|&(?:quot|#39|#x27);", re.MULTILINE)
_IGNORED = re.compile(r"""[\s'"`\\‘’‚“”„«»‹›′″´\u200b\ufeff│]""")
_SHOWS_CODE = re.compile(r"\.py\W{1,3}(?:line|\d+)|in\[\d+\]|ipython-input|traceback\(")


class Sighting(NamedTuple):
    start: int
    end: int
    weight: int
    """The more words of the text a sign accounts for, the better it explains it."""
    change: ReleaseChange
    sure: bool


def tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", _NOISE.sub("", text))


def plain(text: str) -> str:
    """Without what pasting changes: case, quotes, dashes, colours, and where lines break."""
    return _IGNORED.sub("", re.sub("[‐-―−]", "-", tidy(text))).lower()


def _pattern(words: str) -> str:
    pattern = re.escape(plain(words)).replace(r"\.\.\.", ".{0,300}?")
    return re.sub(r"\\\{(.*?)\\\}", lambda choice: f"(?:{choice[1].replace(',', '|')})", pattern)


def _sightings(change: ReleaseChange, sign: str, text: str) -> Iterator[Sighting]:
    """A sign that needs the code too is only a possibility beside a bare message, and none beside other code."""
    words, _, code = sign.removeprefix("?").partition(" & ")
    for match in re.finditer(_pattern(words), text):
        shown = re.search(_pattern(code), text[: match.start()] + text[match.end() :])
        if shown or not _SHOWS_CODE.search(text):
            weight = len(match[0]) + len(shown[0]) if shown else 0
            yield Sighting(*match.span(), weight, change, bool(shown) and not sign.startswith("?"))


def sightings(pasted: str) -> list[Sighting]:
    """In the order of the text. Where several match at one place, only the weightiest stay."""
    text = plain(pasted)
    signs = ((change, sign) for change in changes().values() for sign in filter(None, change.messages.split(" | ")))
    found: list[Sighting] = []
    for new in sorted((each for sign in signs for each in _sightings(*sign, text)), key=lambda each: -each.weight):
        if not any(old.start < new.end and new.start < old.end and old.weight > new.weight for old in found):
            found.append(new)
    return sorted(found, key=lambda each: each.start)
