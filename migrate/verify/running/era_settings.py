"""What the probe is told of an era. It cannot import the table of changes, so it is handed what applies."""

from typing import Any

from fixers.dating.ranges import Dating
from fixers.releases.calendar import calendar, show_release
from fixers.releases.changes import changes, to_restore, unmatched
from fixers.releases.era import Era


def era_settings(era: Era) -> dict[str, Any]:
    packages = dict(era.packages) or Dating.exactly(era).packages()
    torch = max((release for release in calendar()["torch"] if release[:2] == era.torch), default=era.torch)
    versions = {"torch": torch, "torchvision": packages["torchvision"][1]}
    return {
        "before": to_restore(era, packages),
        "unmatched": unmatched(era, packages),
        "assumed": [it.id for it in changes().values() if (it.evidence, it.effect) == ("assumed", "silent")],
        "releases": {change.id: change.first for change in changes().values() if change.package == "torch"},
        "versions": {package: show_release((*release, 0)[:3]) for package, release in versions.items()},
    }
