"""Which Python and packages make up the real environment of a project's time."""

import platform
import re
from dataclasses import dataclass
from datetime import date, timedelta

from fixers.releases.builds import FIRST_ON_PYPI, Build, build_of, first_built_for
from fixers.releases.calendar import day_of
from fixers.releases.changes import predates, release_of
from fixers.releases.era import Era, show_version
from fixers.releases.interfaces import read_release
from migrate.environments.wanted import Wanted, as_requirement, wanted_by
from migrate.errors import UsageError
from migrate.project.repository import redacted
from migrate.project.tree import Tree

_ALWAYS = ("numpy", "pytest", "pyyaml", "setuptools", "six")
"""What the probe and the old releases of torch need, and do not always ask for."""
_SOONEST, _LATEST = timedelta(7), timedelta(365)
"""After the release of torch. Authors keep an environment, so a late commit did not run on its own day's packages."""
_VISION_NAMES_ITS_TORCH = release_of("vision-requires-torch")


@dataclass(frozen=True)
class Blueprint:
    pythons: tuple[str, ...]
    """The likeliest first. The others are for pins that do not install on it."""
    torch: str
    from_archive: bool
    day: date
    requirements: tuple[str, ...]
    """Beside torch."""
    notes: tuple[str, ...] = ()


def plan_for(era: Era, tree: Tree) -> Blueprint:
    build = _build_for(era)
    wanted = wanted_by(tree)
    named = {name: as_requirement(pin) for name, pin in wanted.declared.items()}
    torch = build.torch
    if re.fullmatch(rf"torch=={era.torch[0]}\.{era.torch[1]}\.[\w.]+", pinned := named.pop("torch", "")):
        torch = pinned.removeprefix("torch==")
    elif pinned:  # the companions' pins may be for another torch
        named |= {name: name for name in ("torchvision", "torchaudio", "torchtext") if name in named}
    named |= {name: name for name in sorted({*wanted.undeclared, *_ALWAYS} - {"torch", *named})}
    if named.get("torchvision") == "torchvision" and read_release(build.torchvision) < _VISION_NAMES_ITS_TORCH:
        named["torchvision"] += f"=={build.torchvision}"
    released = day_of("torch", read_release(torch))
    day = min(max(era.day or released, released + _SOONEST), released + _LATEST)
    notes = tuple(
        f"The old environment lacks `{redacted(each)}`: only an index says what a package was on a date."
        for each in wanted.addresses
        if ".whl" not in each
    )
    return Blueprint(_pythons(era, build, wanted), torch, era.torch < FIRST_ON_PYPI, day, tuple(named.values()), notes)


def _build_for(era: Era) -> Build:
    if not (build := build_of(era.torch)):
        raise UsageError(f"--legacy-env: there is no torch {show_version(era.torch)}; check --from")
    if era.python2 and not predates(era, "python-2-dropped"):
        raise UsageError(f"--legacy-env: torch {build.torch} has no build for Python 2; check --from and --from-python")
    system, machine = platform.system(), platform.machine()
    if era.torch < (first := first_built_for(system, machine)):
        place = "Apple Silicon" if system == "Darwin" else f"{system} on {machine}"
        raise UsageError(
            f"--legacy-env: torch {build.torch} has no wheel for {place};"
            f" the first that has one is {show_version(first)}."
            " Run this on x86-64, or give an x86-64 interpreter with --legacy-python."
        )
    return build


def _pythons(era: Era, build: Build, wanted: Wanted) -> tuple[str, ...]:
    """The era's Python is the one that the user stated or the project pinned, if there is one."""
    if era.python2:
        return (show_version(era.python),)
    built = [(3, minor) for minor in range(build.oldest_python, build.newest_python + 1)]
    nearest = sorted(built, key=lambda it: (not wanted.allows_python(it), abs(it[1] - era.python[1])))
    return tuple(map(show_version, nearest))
