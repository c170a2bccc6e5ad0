"""When each release came out. `tools/record_calendar.py` writes the data."""

import json
from datetime import date, timedelta
from functools import cache
from pathlib import Path

Release = tuple[int, ...]
"""Two numbers, or three for a patch release."""

WITH_TORCH = frozenset({"torchvision"})
"""The packages of which each release works with one torch, and comes out beside it."""
BESIDE = timedelta(30)
"""How long after a torch its torchvision may come, and how new a release may be and not yet be installed."""


@cache
def calendar() -> dict[str, dict[Release, date]]:
    """By package, as the package index spells it, and then in the order of releases."""
    stored = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return {
        package: {tuple(map(int, release.split("."))): date.fromisoformat(day) for release, day in days.items()}
        for package, days in stored.items()
    }


def release_on(package: str, day: date) -> Release:
    """What an installation got on that day."""
    days = calendar()[package]
    return max((release for release in days if days[release] <= day), default=min(days))


def day_of(package: str, release: Release) -> date:
    """For a release that is not recorded, the day of the one before it."""
    days = calendar()[package]
    return days[max((each for each in days if each <= release), default=min(days))]


def show_release(release: Release) -> str:
    return ".".join(map(str, release))
