"""The table of changes: what each package changed, and in which release. Everything else cites its ids.

`changes.tsv` has one line for each change, sorted by id. `docs/writing-rules.md` describes the columns.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from fixers.releases.calendar import BESIDE, Release, calendar, day_of, release_on, show_release
from fixers.releases.era import Era, Version

TABLE = Path(__file__).with_suffix(".tsv")
UNMATCHED = TABLE.with_name("unmatched.tsv")
"""From the sweep: the subjects that meet a change which is not emulated, each with the release that ended it."""

_SPELLINGS = {"numpy": "NumPy", "pillow": "Pillow", "python": "Python", "pyyaml": "PyYAML", "scipy": "SciPy"}


class ReleaseChange(NamedTuple):
    id: str
    package: str
    release: Release
    """The first with the new behaviour. Empty for a mistake that every release refuses."""
    evidence: Literal["measured", "assumed"]
    effect: Literal["silent", "fails", "warns", "added", "none"]
    """What old code meets: another result, an error or a warning; or nothing, as the feature is new."""
    port: Literal["rewritten", "to-do", "note", "none"]
    """The most that its rules do."""
    rules: tuple[str, ...]
    emulated: Literal["yes", "no", "needless"]
    what: str
    when: str
    """The condition under which it shows."""
    messages: str = ""
    """Words of the errors and warnings that it explains. `...` stands for a gap, and ` | ` parts alternatives."""
    cure: str = ""

    @property
    def first(self) -> Release:
        """What to compare an era with. An era of torch has two numbers, and stands for its last patch release."""
        return self.release[:2] if self.package == "torch" else self.release

    @property
    def shown(self) -> str:
        """As in `NumPy 1.24`."""
        return f"{spelt(self.package)} {_number(self.package, self.release)}" if self.release else "any"


def _number(package: str, release: Release) -> str:
    return show_release(release).removesuffix("" if package in ("torch", "pandas") else ".0")


def spelt(package: str) -> str:
    return _SPELLINGS.get(package, package)


@cache
def changes() -> dict[str, ReleaseChange]:
    header, *lines = (line.split("\t") for line in TABLE.read_text("utf-8").splitlines())
    rows = (dict(zip(header, line)) for line in lines)
    return {row["id"]: _change(**row) for row in rows}


def _change(release: str, rules: str, **cells: str) -> ReleaseChange:
    numbers = tuple(map(int, release.split("."))) if release else ()
    return ReleaseChange(release=numbers, rules=tuple(rules.split()), **cells)  # type: ignore[arg-type]


def shown(change: str) -> str:
    return changes()[change].shown


def package_of(change: str) -> str:
    return changes()[change].package


@cache
def release_of(change: str) -> Release:
    return changes()[change].first


def changed_in(rule: str) -> str:
    """The releases of a rule's rows, as in `Python 3; torch 0.4 to 1.7`."""
    releases = defaultdict(list)
    rows = (change for change in changes().values() if rule in change.rules and change.release)
    for change in sorted(rows, key=lambda change: (change.rules.index(rule), change.package != "python")):
        releases[change.package].append(change.release)
    spans = []
    for package in sorted(releases, key=lambda package: -len(releases[package])):
        first, *later = (_number(package, release) for release in sorted(set(releases[package])))
        last = f" {'to' if later[1:] else 'and'} {later[-1]}" if later else ""
        spans.append(f"{spelt(package)} {first}{last}")
    return "; ".join(spans) or "no release"


def predates(era: Era, change: str) -> bool:
    """For a change of torch or of Python."""
    return {"torch": era.torch, "python": era.python}[changes()[change].package] < release_of(change)


@cache
def first_torch(change: str) -> Version:
    """The first torch with a change of its own, or of the torchvision that came beside it."""
    row = changes()[change]
    release = row.first if row.package == "torch" else release_on("torch", day_of(row.package, row.first) + BESIDE)
    return release[0], release[1]


@cache
def last_torch_before(change: str) -> Version:
    return max((release[0], release[1]) for release in calendar()["torch"] if release < first_torch(change))


def to_restore(era: Era, packages: Mapping[str, tuple[Release, Release]]) -> dict[str, bool]:
    """For each change, whether an emulation restores the old behaviour, given each package's oldest and likeliest.

    A silent change goes by the likeliest release. What fails today goes by the oldest, since code that uses it shows
    that it is that old.
    """
    ranges = {**packages, "torch": (era.torch, era.torch), "python": (era.python, era.python)}
    return {
        change.id: change.package in ranges and ranges[change.package][change.effect == "silent"] < change.first
        for change in changes().values()
    }


def unmatched(era: Era, packages: Mapping[str, tuple[Release, Release]]) -> dict[str, list[str]]:
    """By change that is not emulated, the sweep's subjects in which the likeliest release still had the old result."""
    likeliest = {name: releases[1] for name, releases in packages.items()} | {"torch": era.torch}
    found = defaultdict(list)
    for change, subject, first in (line.split("\t") for line in UNMATCHED.read_text("utf-8").splitlines()[1:]):
        if likeliest[package_of(change)] < tuple(map(int, first.split("."))):
            found[change].append(subject)
    return dict(found)
