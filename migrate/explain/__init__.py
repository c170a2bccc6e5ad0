"""Recognise a pasted traceback or warning, and say what caused it."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_NOISE = re.compile(r"\x1b\[[\d;]*m|^[ \t]*(?:> ?)+|&(?:quot|#39|#x27);", re.MULTILINE)
_IGNORED = re.compile(r"""[\s'"`\\‘’‚“”„«»‹›′″´\u200b\ufeff│]""")
_GAP = ".{0,300}?"


@dataclass(frozen=True)
class Cause:
    signs: str
    """Words of the message. `...` stands for a gap, and ` | ` parts alternatives."""
    release: str
    rules: tuple[str, ...]
    """None of them, if no rewrite helps."""
    why: str
    cure: str


def _plain(text: str) -> str:
    """Without what pasting changes: case, quotes, dashes, colours, and where lines break."""
    text = unicodedata.normalize("NFKC", _NOISE.sub("", text))
    return _IGNORED.sub("", re.sub("[‐-―−]", "-", text)).lower()


@cache
def causes() -> list[Cause]:
    lines = Path(__file__).with_name("causes.tsv").read_text("utf-8").splitlines()[1:]
    rows = (line.split("\t") for line in lines)
    return [Cause(signs, release, tuple(rules.split()), why, cure) for signs, release, rules, why, cure in rows]


def recognise(pasted: str) -> list[Cause]:
    """Every cause that shows in the text, in its order. Where two match at one place, the earlier row wins."""
    text = _plain(pasted)
    found: list[tuple[int, int, Cause]] = []
    for cause in causes():
        forms = (_GAP.join(map(re.escape, _plain(sign).split("..."))) for sign in cause.signs.split(" | "))
        for match in re.finditer("|".join(forms), text):
            if not any(start < match.end() and match.start() < end for start, end, _ in found):
                found.append((*match.span(), cause))
    return list(dict.fromkeys(cause for _, _, cause in sorted(found, key=lambda each: each[0])))


def render(found: Sequence[Cause]) -> str:
    return "\n".join(map(_described, found))


def _described(cause: Cause) -> str:
    rules = ", ".join(cause.rules) or "none; no rewrite cures this"
    fields = {"Cause": cause.why, "Release": cause.release, "Cure": cause.cure, "Rule": rules}
    lines = (
        textwrap.fill(text, 100, initial_indent=f"{label + ':':9}", subsequent_indent=" " * 9, break_on_hyphens=False)
        for label, text in fields.items()
    )
    return "\n".join(lines) + "\n"
