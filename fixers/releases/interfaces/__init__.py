"""What each release of the recorded packages offers. `tools/record_interfaces.py` writes the data.

A package's file holds its `releases`, the span of releases of each of its `modules`, and for each module and class
among its `owners` a row for each name. Releases are given by their index. A file is read when it is first asked of.
"""

import json
import lzma
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from fixers.releases.builds import vision_beside
from fixers.releases.calendar import Release, calendar, show_release
from fixers.releases.changes import spelt
from fixers.releases.era import CURRENT_PYTHON, NEWEST_TORCH, Version
from fixers.releases.interfaces.signatures import Signature, read_signature

_FOLDER = Path(__file__).parent
SECOND_NAMES = {"lightning.pytorch": "pytorch_lightning"}


def read_release(version: str) -> Release:
    major, minor, patch = [*map(int, re.findall(r"\d+", version.partition("+")[0])), 0, 0, 0][:3]
    return (major, minor, patch) if patch else (major, minor)


@cache
def packages() -> dict[str, dict[str, Any]]:
    """For each, the release that counts as `today`, and its top-level `modules`."""
    return json.loads((_FOLDER / "packages.json").read_bytes())


@cache
def _homes() -> dict[str, str]:
    return {module: package for package, row in packages().items() for module in row["modules"]}


@lru_cache(maxsize=20_000)
def package_of(dotted: str) -> str | None:
    return _homes().get(_usual(dotted).partition(":")[0].partition(".")[0])


def _usual(dotted: str) -> str:
    for second, first in SECOND_NAMES.items():
        if f"{dotted}.".startswith(f"{second}."):
            return first + dotted[len(second) :]
    return dotted


@cache
def _recording(package: str) -> dict[str, Any]:
    recorded = json.loads(lzma.decompress((_FOLDER / f"{package}.json.xz").read_bytes()))
    return recorded | {"releases": list(map(read_release, recorded["releases"]))}


class _SameMeaning(NamedTuple):
    renamed: Sequence[str] = ()
    if_described_alike: Sequence[str] = ()
    defaults: Sequence[str] = ()


@cache
def _same_meaning(package: str) -> _SameMeaning:
    rows = (line.split("\t") for line in (_FOLDER / "same_meaning.tsv").read_text("utf-8").splitlines()[1:])
    return next((_SameMeaning(*map(str.split, cells)) for name, *cells in rows if name == package), _SameMeaning())


class Timeline(NamedTuple):
    """The history of one name, seen from the release at `target`."""

    package: str
    row: dict[str, Any]
    target: int

    def is_guessed(self, parameter: str) -> bool:
        """Whether its new name is only likely. Recordings show places and words, which `ub` and `bounds` share too."""
        new, same = self.heirs.get(parameter), _same_meaning(self.package)
        if new is None or f"{parameter}>{new}" in same.renamed:
            return False
        respelt = parameter.lower().replace("_", "") == new.lower().replace("_", "")
        proven = respelt or f"{parameter}>{new}" in same.if_described_alike
        return not (proven and parameter in self.row.get("renamed", ()))

    def is_respelt(self, parameter: str, default: str) -> bool:
        """Whether this old default meant what today's does."""
        return f"{parameter}={default}" in _same_meaning(self.package).defaults

    @property
    def heirs(self) -> dict[str, str]:
        """The new name of each parameter that seems to have one."""
        return self.row.get("renamed", {}) | self.row.get("likely", {})

    @property
    def gone(self) -> bool:
        return bool(self.row["span"][1] < self.target)

    @property
    def present(self) -> bool:
        return bool(self.row["span"][0] <= self.target and not self.gone)

    @property
    def removal(self) -> int:
        return int(self.row["span"][1] + 1)

    @property
    def moved(self) -> str | None:
        """Where the same thing is today: a dotted name, or for a method another method."""
        return self.row.get("moved")

    @property
    def signatures(self) -> dict[int, Signature]:
        """By the release that brought each, up to the target. Empty if there has only been one."""
        return {at: read_signature(text) for at, text in self.row.get("signatures", ()) if at <= self.target}

    def signature_at(self, release: Release) -> Signature:
        """The first, for a release that is older than all."""
        signatures = self.signatures
        return signatures[max((at for at in signatures if at <= self.index_of(release)), default=min(signatures))]

    def release(self, index: int) -> Release:
        return _recording(self.package)["releases"][index]

    def index_of(self, release: Release) -> int:
        return _index(self.package, release)

    def around(self, oldest: Release, newest: Release) -> tuple[int, int]:
        """The recorded releases that enclose these. One whose series was left out may be like the next."""
        last = self.index_of(newest)
        left_out = newest[:2] > self.release(last)[:2] and last < self.target
        return self.index_of(oldest), last + left_out

    def when(self, index: int) -> str:
        """Such as `in pandas 2.0`, or `between transformers 4.20 and 4.25` where releases were left out."""
        before, after = self.release(max(index - 1, 0))[:2], self.release(index)[:2]
        name = spelt(self.package)
        if before == after:
            before, after = self.release(max(index - 1, 0)), self.release(index)
        elif not self._left_out(before, after):
            return f"in {name} {show_release(after)}"
        return f"between {name} {show_release(before)} and {show_release(after)}"

    def _left_out(self, before: Release, after: Release) -> bool:
        if self.package == "python":
            return before[0] != after[0] or after[1] - before[1] > 1
        return any(before < release[:2] < after for release in calendar()[self.package])


def _index(package: str, release: Release) -> int:
    """The last recorded release that is no newer. Today's stands for its whole series."""
    releases = _recording(package)["releases"]
    return len(releases) - 1 if release >= releases[-1][:2] else max(bisect_right(releases, release) - 1, 0)


class Interfaces:
    """The packages as they are where the port will run: today's, unless `installed` or `torch` is older."""

    def __init__(self, torch: Version = NEWEST_TORCH, installed: Mapping[str, Release] | None = None) -> None:
        self._targets: dict[str, Release] = {"python": CURRENT_PYTHON}
        if torch < NEWEST_TORCH:
            self._targets |= {"torch": torch, "torchvision": vision_beside(torch)}
        self._targets |= installed or {}
        self._entries: dict[str, Timeline | None] = {}

    @cached_property
    def versions(self) -> dict[str, str]:
        """By top-level module, what `__version__` gives."""
        return {
            module: show_release((*self._targets[package], 0)[:3]) if package in self._targets else row["today"]
            for package, row in packages().items()
            if package != "python"
            for module in row["modules"]
        }

    def entry(self, dotted: str) -> Timeline | None:
        """None for a name that no recorded release has, and for most members of a class that have never changed."""
        if dotted not in self._entries:
            parent, _, last = dotted.rpartition(".")
            found = filter(None, [self.member(self.owner(parent), last) if parent else None, self.module(dotted)])
            self._entries[dotted] = min(found, key=lambda entry: entry.gone, default=None)
        return self._entries[dotted]

    def module(self, dotted: str) -> Timeline | None:
        package = package_of(dotted)
        span = _recording(package)["modules"].get(_usual(dotted)) if package else None
        return self._entry(package, {"span": span, "is": _usual(dotted)}) if package and span else None

    def owner(self, dotted: str) -> str | None:
        """The key of the module or class of this name, for `member`."""
        entry = self.module(dotted) or self.entry(dotted)
        return entry.row.get("is") if entry else None

    def member(self, owner: str | None, name: str, table: str = "owners") -> Timeline | None:
        """The table `below` has the methods that a class's subclasses have lost."""
        if not owner or not (package := package_of(owner)):
            return None
        number = _recording(package)[table].get(owner, {}).get(name)
        return None if number is None else self._entry(package, _recording(package)["rows"][number])

    def named(self, name: str) -> Iterator[tuple[str, Timeline]]:
        """Every member of this name, with the key of its module or class. This reads all the recordings."""
        for package in packages():
            yield from ((owner, entry) for owner, _, entry in self.members(package, (name,)))

    def members(self, package: str, names: Collection[str]) -> Iterator[tuple[str, str, Timeline]]:
        """Every member of a package that has one of these names, with the key of its module or class, and the name."""
        for owner, members in _recording(package)["owners"].items():
            for name in (name for name in members if name in names):
                yield owner, name, self._entry(package, _recording(package)["rows"][members[name]])

    def _entry(self, package: str, row: dict[str, Any]) -> Timeline:
        return Timeline(package, row, _index(package, self._targets.get(package, (9999,))))

    def exists(self, dotted: str) -> bool | None:
        """None if the recordings do not go into what would hold it."""
        if entry := self.entry(dotted):
            return entry.present
        parent, _, last = dotted.rpartition(".")
        if not parent or last.endswith("__"):
            return None
        owner, package = self.owner(parent), package_of(parent)
        listed = (
            package and owner in _recording(package)["owners"] and (":" not in str(owner) or parent == "torch.Tensor")
        )
        return False if listed or self.exists(parent) is False else None

    def parameters(self, dotted: str) -> list[str] | None:
        """Of a function or class whose signature has changed. `**` stands for any further keywords."""
        entry = self.entry(dotted)
        if not entry or not entry.signatures:
            return None
        *_, signature = entry.signatures.values()
        return [*signature.defaults, *["**"] * signature.more_keywords]
