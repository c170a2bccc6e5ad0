"""The sentences about a rewrite that the terminal, HTML and Markdown reports share. All are plain text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from fixers.dating.ranges import summarise_datings
from fixers.releases.clues import Clue
from fixers.releases.era import show_version
from migrate.report.patch import shown_prefix
from migrate.run.result import Item, Result
from migrate.words import count, some


def place(result: Result, path: str, line: int | None = None) -> str:
    return shown_prefix(result.root) + path + (f":{line}" if line else "")


def place_of(result: Result, item: Item) -> str:
    """Where it is in the file as that now stands on disk."""
    line = item.port_line if result.written else item.line
    return place(result, f"{item.path}:cell {item.cell}" if item.cell else item.path, line)


def by_cause(items: Iterable[Item]) -> list[list[Item]]:
    """To-dos or notes that say the same, as one with its places. An edit stands alone."""
    causes: dict[object, list[Item]] = defaultdict(list)
    for position, item in enumerate(items):
        causes[position if item.status == "fixed" else (item.rule, item.status, item.message)].append(item)
    return list(causes.values())


def places(result: Result, items: Iterable[Item]) -> list[str]:
    return list(dict.fromkeys(place_of(result, item) for item in items))


def tally(items: Sequence[Item], noun: str = "") -> str:
    """As in `2 to-dos at 35 places`."""
    causes = len(by_cause(items))
    return (count(causes, noun) if noun else str(causes)) + f" at {len(items)} places" * (causes < len(items))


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
    target = show_version(result.target)
    return f"{count(len(fixed), 'edit')} in {changed_files(result)}, for torch {target}: {some(rules, limit)}"


def changed_files(result: Result) -> str:
    """Only sources count as examined, so the others, such as a requirements file, are named."""
    others = [place(result, path) for path in result.changes if path not in result.datings]
    sources = len(result.changes) - len(others)
    counted = [f"{sources} of {count(result.examined, 'file')}"] * bool(sources or not others)
    return " and in ".join([*counted, *[some(others, 3)] * bool(others)])


def unchecked(result: Result, limit: int) -> str:
    return f"uses of {some(result.unchecked, limit)}, whose releases are not recorded"
