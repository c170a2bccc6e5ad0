"""The sentences about a rewrite that the terminal, HTML and Markdown reports share. All are plain text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from fixers.analysis.clues import Clue
from fixers.analysis.dating import summarise_datings
from fixers.era import show_version
from migrate.report.patch import shown_prefix
from migrate.result import Item, Result

_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, in which control characters and changes of direction are shown instead of obeyed."""
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(words: Sequence[str], limit: int) -> str:
    return ", ".join(words[:limit]) + (f" and {len(words) - limit} more" if len(words) > limit else "")


def place(result: Result, path: str, line: int | None = None) -> str:
    return shown_prefix(result.root) + path + (f":{line}" if line else "")


def place_of(result: Result, item: Item) -> str:
    """Where it is in the file as that now stands on disk."""
    line = item.port_line if result.written else item.line
    return place(result, f"{item.path}:cell {item.cell}" if item.cell else item.path, line)


def eras(result: Result) -> Iterator[str]:
    groups = summarise_datings(result.datings)
    for dating, paths in groups.items():
        torch = show_version(dating.era.torch)
        if dating.newest != dating.era.torch:
            torch += f" to {show_version(dating.newest)}"
        python = {2: ", Python 2", 3: ", Python 3"}[dating.era.python[0]] if dating.python_known else ""
        files = f" in {paths[0] if len(paths) == 1 else count(len(paths), 'file')}" if len(groups) > 1 else ""
        unknown = "as stated" if dating.newest == dating.era.torch else "nothing narrows it down; say which with --from"
        clues = [*dict.fromkeys(map(_clue, dating.evidence))]  # one may date both torch and Python
        yield f"torch {torch}{python}{files} ({some(clues, 3) or unknown})"


def _clue(clue: Clue) -> str:
    return clue.what + (f" at {clue.path}:{clue.line}" if clue.line else f" in {clue.path}" if clue.path else "")


def edits(result: Result, limit: int) -> str:
    fixed = result.having("fixed")
    if not result.changes:
        return f"nothing in {count(result.examined, 'file')}"
    rules = [f"{rule} {number}" for rule, number in Counter(item.rule for item in fixed).most_common()]
    files = f"{len(result.changes)} of {count(result.examined, 'file')}"
    return f"{count(len(fixed), 'edit')} in {files}, for torch {show_version(result.target)}: {some(rules, limit)}"
