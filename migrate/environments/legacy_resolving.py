"""Settle the releases of an old environment, with as little as possible given up of the project's pins and its date."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from fixers.releases.builds import FIRST_BUILDING_DAY
from fixers.releases.era import OLD_PYTHON_3, show_version
from migrate.environments import uv
from migrate.environments.legacy_releases import Blueprint
from migrate.errors import UsageError

_LATER = (0, 91, 365, 1095)
"""Days after the project's date. A pin may be newer than the code, and need newer packages than the code did."""
_COMPILED = "h5py matplotlib numpy opencv-python opencv-python-headless pandas pillow scikit-image scikit-learn scipy"


class Resolution(NamedTuple):
    python: str
    day: date
    versions: list[str]
    options: list[str]
    """For uv, so that it installs what it resolved."""
    notes: list[str]


def resolve(plan: Blueprint) -> Resolution:
    days = [plan.day + timedelta(later) for later in _LATER]
    for day in days:
        for python in plan.pythons:
            with suppress(uv.InstallError):
                return _resolved(plan, plan.requirements, python, day)
        if day == plan.day:  # an error that no date cures must not cost all the attempts
            _torch_alone(plan)
    return _without_obstacles(plan)


def _torch_alone(plan: Blueprint) -> Resolution:
    try:
        return _resolved(plan, (), plan.pythons[0], plan.day)
    except uv.InstallError as error:
        raise UsageError(f"--legacy-env: torch {plan.torch} cannot be installed here: {error}") from error


def _without_obstacles(plan: Blueprint) -> Resolution:
    """Take the requirements one by one. One that does not fit those before it loses its pin, or else is left out."""
    kept: list[str] = []
    notes, found = [], _torch_alone(plan)
    for requirement in plan.requirements:
        errors = []
        for attempt, day in _attempts(requirement, found.day, plan.day):
            try:
                found = _resolved(plan, [*kept, attempt], found.python, day)
            except uv.InstallError as error:
                errors.append(error)
                continue
            kept.append(attempt)
            if attempt != requirement:
                notes.append(f"The old environment has another release than `{requirement}`: {errors[0]}")
            break
        else:
            notes.append(f"The old environment lacks `{requirement}`: {errors[0]}")
    return found._replace(notes=[*found.notes, *notes])


def _attempts(requirement: str, day: date, first: date) -> Iterator[tuple[str, date]]:
    for attempt in dict.fromkeys([requirement, _name(requirement)]):
        yield from ((attempt, it) for it in sorted({max(day, first + timedelta(later)) for later in _LATER}))


def _name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def _resolved(plan: Blueprint, requirements: Sequence[str], python: str, day: date) -> Resolution:
    """uv cannot resolve for Python 2, so the oldest Python 3 stands in for it."""
    wanted = [*requirements] if plan.from_archive else [f"torch=={plan.torch}", *requirements]
    days = {_name(each): "false" for each in wanted if re.fullmatch(r"[^=]+==[\w.]+", each.partition(";")[0])}
    days.setdefault("setuptools", max(day, FIRST_BUILDING_DAY).isoformat())
    options = [word for name in days for word in ("--exclude-newer-package", f"{name}={days[name]}")]
    options += [word for name in _COMPILED.split() for word in ("--only-binary", name)]
    target = show_version(OLD_PYTHON_3) if python.startswith("2") else python
    versions = uv.resolve(wanted, target, day, options, without=["torch"] * plan.from_archive)
    notes = [f"The old environment is as of {day}, since the pins need that."] * (day != plan.day)
    notes += [f"The old environment has Python {python}, since the pins need that."] * (python != plan.pythons[0])
    return Resolution(python, day, versions, [*options, "--exclude-newer", day.isoformat()], notes)
