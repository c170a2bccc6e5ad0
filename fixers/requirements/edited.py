"""Which releases of which packages a port's edits are written for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from fixers.findings import Finding
from fixers.releases.calendar import Release
from fixers.releases.changes import changes, spelt
from fixers.releases.interfaces import packages, read_release
from fixers.rule import Rule

_SET_BY_THE_TARGET = ("python", "torch", "torchvision", "torchaudio", "torchtext")


def releases_needed(fixed: Iterable[Finding], rules: Iterable[Rule], sources: Mapping[str, str]) -> dict[str, Release]:
    """A rule's edit is taken to need the last of its changes. One that the interfaces gave needs today's release."""
    general = {rule.name for rule in rules if rule.general}
    today = {name: read_release(row["today"])[:2] for name, row in packages().items() if name not in _SET_BY_THE_TARGET}
    last: dict[str, dict[str, Release]] = defaultdict(dict)
    for change in sorted(changes().values(), key=lambda change: change.release):
        for rule in change.rules if change.package in today and change.release else ():
            last[rule][change.package] = change.release[:2]
    needed: dict[str, Release] = {}
    for rule, path, message in {(each.rule, each.path, each.message * (each.rule in general)) for each in fixed}:
        named = {package: release for package, release in today.items() if f" {spelt(package)} " in message}
        for package, release in (named if rule in general else last[rule]).items():
            if named or any(module in sources[path] for module in packages()[package]["modules"]):
                needed[package] = max(release, needed.get(package, release))
    return needed
