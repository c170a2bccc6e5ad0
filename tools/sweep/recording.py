"""Give each difference its row in the table of changes, and keep a compact recording."""

import json
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fixers.dating.ranges import Dating
from fixers.releases.calendar import Release, show_release
from fixers.releases.changes import UNMATCHED, changes
from fixers.releases.era import Era
from tools.sweep.differences import KINDS, Difference, find, plainest, recorded

FOLDER = Path(__file__).parents[2] / "tests" / "fixtures" / "sweep"
NO_ROW = "-"
_LAYERS = ("missed", "met", "same", "-")


class Cause(NamedTuple):
    """A line of `causes.tsv`. An empty cell matches everything."""

    change: str
    timing: str
    """`by` if it came in steps, of which the row's release is the last."""
    aspects: str
    kinds: str
    subject: str
    """A regular expression, as is `text`."""
    text: str = ""
    """Of `source => old => new`."""


class Group(NamedTuple):
    """A line of `differences.tsv`: the probes of one subject that changed for one cause, and the shortest of them."""

    change: str
    count: str
    example: Difference


def _table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (FOLDER / name).read_text().splitlines()]


@cache
def causes() -> list[Cause]:
    return [Cause(*[*row, "", "", "", ""][:6]) for row in _table("causes.tsv")[1:]]


@cache
def groups() -> list[Group]:
    return [Group(change, count, Difference(*rest)) for change, count, *rest in _table("differences.tsv")[1:]]


@cache
def environments() -> dict[str, dict[str, Release]]:
    """By release of torch: the release of each package that was recorded with it."""
    (_, *packages), *rows = _table("environments.tsv")
    return {
        name: {key: tuple(map(int, cell.split("."))) for key, cell in zip(packages, cells)} for name, *cells in rows
    }


def era_of(versions: dict[str, Release]) -> Era:
    """The era that stands for exactly these releases."""
    era = Era(versions["torch"][:2], versions["python"][:2])
    exact = {name: (release, release) for name, release in versions.items() if name not in ("torch", "python")}
    return era._replace(packages=tuple((Dating.exactly(era).packages() | exact).items()))


def sides(change: str, difference: Difference) -> tuple[Release, Release]:
    package = changes()[change].package
    return environments()[difference.last][package], environments()[difference.first][package]


def cause_of(difference: Difference) -> str:
    """The first cause that matches, and whose release fits the two between which the result changed."""
    text = f"{difference.source} => {difference.old} => {difference.new}"
    for cause in causes():
        if cause.aspects and difference.aspect not in cause.aspects.split():
            continue
        if cause.kinds and difference.kind not in cause.kinds.split():
            continue
        if re.search(cause.subject, difference.subject) and re.search(cause.text, text):
            old, new = sides(cause.change, difference)
            if old < changes()[cause.change].first and (cause.timing == "by" or changes()[cause.change].first <= new):
                return cause.change
    return NO_ROW


def _write(path: Path, rows: list[tuple[str, ...]]) -> None:
    path.write_text("".join("\t".join(row) + "\n" for row in rows))


def write(folder: Path) -> None:
    versions = {name: json.loads((folder / f"{name}.json").read_text()) for name in recorded(folder)}
    packages = sorted(next(iter(versions.values())))
    _write(
        FOLDER / "environments.tsv",
        [("name", *packages), *((name, *map(of.get, packages)) for name, of in versions.items())],
    )

    grouped: dict[tuple[str, ...], list[Difference]] = defaultdict(list)
    for each in plainest(find(folder)):
        grouped[cause_of(each), each.subject, each.first].append(each)
    keep(
        [
            Group(change, str(len(members)), min(members, key=_badness))
            for (change, _, _), members in sorted(grouped.items())
        ]
    )


def _badness(it: Difference) -> tuple[int, int, int, str]:
    return _LAYERS.index(it.layer), KINDS.index(it.kind), len(it.source), it.source


def keep(found: list[Group]) -> None:
    """Write the differences, and from them the subjects that the layer has to watch."""
    watched: dict[tuple[str, str], Release] = {}
    for change, _, example in found:
        if change != NO_ROW and (changes()[change].emulated, changes()[change].effect) == ("no", "silent"):
            first: Release = sides(change, example)[1][:2]
            watched[change, example.subject] = max(first, watched.get((change, example.subject), first))
    rows = [(group.change, group.count, *group.example) for group in found]
    _write(FOLDER / "differences.tsv", [("change", "count", *Difference._fields), *rows])
    _write(UNMATCHED, [("change", "subject", "first"), *((*key, show_release(it)) for key, it in watched.items())])
    if left := [group for group in found if group.change == NO_ROW]:
        sys.exit(f"{len(left)} differences have no row. They are marked `{NO_ROW}` in differences.tsv.")
