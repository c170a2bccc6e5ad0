"""Work out which releases each file was written for, and say why."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from fixers.linking.parts import linked
from fixers.linking.programs import Programs
from fixers.linking.summary import Project
from fixers.releases.calendar import BESIDE, WITH_TORCH, Release, calendar, day_of, release_on
from fixers.releases.changes import first_torch, last_torch_before
from fixers.releases.clues import Clue, Strength
from fixers.releases.era import (
    CURRENT_PYTHON,
    NEWEST_TORCH,
    OLD_PYTHON_3,
    OLDEST_TORCH,
    PYTHON_2,
    PYTHON_3,
    Era,
    Version,
)

LAST_FOR_PYTHON_2 = last_torch_before("python-2-dropped")
_END_OF_PYTHON_2 = date(2019, 12, 31)
_STILL_IN_USE = timedelta(3 * 365)
"""For so long after its torch came out, a commit tells when the code ran. A later one is a re-upload or a tidying."""


class Surroundings(NamedTuple):
    """What is known of a file beside its code."""

    clues: tuple[Clue, ...] = ()
    last_commit: date | None = None


class Dating(NamedTuple):
    era: Era
    """The era that the analysis assumes: the oldest that fits, since that is where things can have changed."""
    newest: Version
    """The newest torch that fits."""
    python_known: bool = True
    evidence: tuple[Clue, ...] = ()
    pins: tuple[Clue, ...] = ()
    """Of the packages beside torch."""
    last_commit: date | None = None

    @classmethod
    def exactly(cls, era: Era) -> "Dating":
        return cls(era, era.torch)

    def narrowed(self, clues: Iterable[Clue]) -> "Dating":
        """With the tightest upper bound that fits this file."""
        fitting = [clue for clue in clues if clue.newest and self.era.torch <= clue.newest < self.newest]
        _, newest, why = _bounds(fitting)
        return self._replace(newest=newest, evidence=(*self.evidence, *why)) if fitting else self

    def releases(self, package: str) -> tuple[Release, Release]:
        """The oldest and the newest release of a package that fit: those of the project's time, within its pin."""
        if package == "torch":
            return self.era.torch, self.newest
        first, last = day_of("torch", self.era.torch), day_of("torch", self.newest)
        if package in WITH_TORCH:
            first, last = first + BESIDE, last + BESIDE
        elif self._commit_tells:
            last = max(first, self.last_commit or last)
        else:
            first -= BESIDE
        if self.era.python2:
            first, last = min(first, _END_OF_PYTHON_2), min(last, _END_OF_PYTHON_2)
        oldest, newest = release_on(package, first), release_on(package, last)
        if pins := [pin for pin in self.pins if pin.about == package]:
            low, high = min(pin.oldest or (0,) for pin in pins), max(pin.newest or (9999,) for pin in pins)
            exact = all(pin.strength == Strength.PIN for pin in pins)
            return (low, high) if exact else (min(max(oldest, low), high), min(max(newest, low), high))
        return oldest, newest

    def packages(self) -> dict[str, tuple[Release, Release]]:
        """For an emulation, each package's oldest release that fits, and its likeliest: that of the last commit."""
        ranges = {package: self.releases(package) for package in calendar()}
        by_date = ranges.keys() - WITH_TORCH - {"torch"} if self._commit_tells else ()
        return {name: (oldest, newest if name in by_date else oldest) for name, (oldest, newest) in ranges.items()}

    @property
    def day(self) -> date | None:
        """That of the last commit, unless it came long after the code's torch."""
        return self.last_commit if self._commit_tells else None

    @property
    def _commit_tells(self) -> bool:
        return self.last_commit is not None and self.last_commit <= day_of("torch", self.newest) + _STILL_IN_USE


Range = tuple[Version, Version, tuple[Clue, ...]]


def date_files(
    project: Project,
    torch: Version | None = None,
    python: Version | None = None,
    around: Callable[[str], Surroundings] = lambda path: Surroundings(),
    instead: Mapping[str, Sequence[Clue]] = {},
) -> dict[str, Dating]:
    """What the user states holds for every file that can be read so. The clues in `instead` stand in for code."""
    own = {path: instead.get(path, clues) for path, clues in code_clues_of(project).items()}
    groups: dict[Surroundings, list[str]] = defaultdict(list)
    for path in own:
        groups[around(path)].append(path)
    programs, parts = Programs(project), [[summary.path for summary in part] for part in linked(project)]
    ranges = dict.fromkeys(own, (torch, torch, ())) if torch else _torch_ranges(own, groups, parts, programs)
    pythons = {path: _about("python", clues) for path, clues in own.items()}
    everywhere = _distinct(pythons, pythons)
    in_programs = _shared(pythons, programs.all) if len(_by_major(everywhere)) > 1 and not python else {}
    in_part = _shared(pythons, parts)
    datings = {}
    for (outside, last_commit), paths in groups.items():
        pins = tuple(clue for clue in outside if clue.about not in ("torch", "python"))
        for path in paths:
            oldest, newest, why = ranges[path]
            near = pythons[path], in_programs.get(path, []), in_part[path], everywhere
            only_three = _by_major(_about("python", pythons[path], Strength.SYNTAX)).keys() == {3}
            stated = python if python and not (python < PYTHON_3 and only_three) else None
            dialect, known, why_python = (
                (stated, True, ()) if stated else _python(*near, _about("python", outside), oldest)
            )
            datings[path] = Dating(Era(oldest, dialect), newest, known, (*why, *why_python), pins, last_commit)
    return {path: datings[path] for path in own}


def overruled(project: Project, datings: Mapping[str, Dating]) -> tuple[Clue, Clue] | None:
    """An exact pin that dates one of these files, and a firm clue there that it contradicts."""
    clues = code_clues_of(project)
    for path, dating in datings.items():
        for pin in _about("torch", dating.evidence, Strength.PIN)[:1]:
            for clue in _about("torch", clues[path], Strength.FIRM):
                oldest, newest, _ = _bounds([clue])
                if pin.line and (newest < dating.era.torch or oldest > dating.newest):
                    return pin, clue
    return None


def code_clues_of(project: Project) -> dict[str, Sequence[Clue]]:
    """Without those that rest on a name which the project itself defines."""
    defined = project.members | {posixpath.splitext(posixpath.basename(path))[0] for path in project.numbers}
    if any(name.startswith("pandas") for summary in project.summaries for name in summary.imports):
        defined |= {"iteritems"}
    return {each.path: [clue for clue in each.clues if clue.word not in defined] for each in project.summaries}


def _about(package: str, clues: Iterable[Clue], at_least: Strength = Strength.ABSENCE) -> list[Clue]:
    return [clue for clue in clues if clue.about == package and clue.strength >= at_least]


def _torch_ranges(
    own: Mapping[str, Sequence[Clue]],
    groups: Mapping[Surroundings, Sequence[str]],
    parts: Sequence[Sequence[str]],
    programs: Programs,
) -> dict[str, Range]:
    """A program has one range. A file that programs of several ranges share gets the range that spans them."""
    usual: dict[str, Range] = {}
    for surroundings, paths in groups.items():
        whole = _project_range([*surroundings.clues, *(clue for path in paths for clue in own[path])])
        members = set(paths)
        for part in ([path for path in part if path in members] for part in parts):
            usual |= dict.fromkeys(
                part, _part_range([clue for path in part for clue in own[path]], surroundings, whole)
            )
    firm = {path: _about("torch", clues, Strength.FIRM) for path, clues in own.items()}
    newest = max((found[0] for found in usual.values()), default=OLDEST_TORCH)
    if len(groups) == 1 and not any(_bounds(clues)[1] < newest for clues in firm.values()):
        return usual
    found: dict[str, list[Range]] = defaultdict(list)
    for paths in programs.all:
        pinned = next((usual[path] for path in paths if _is_pinned(usual[path])), None)
        its_range = pinned or _program_range([clue for path in paths for clue in own[path]], usual[paths[0]])
        for path in paths:
            found[path].append(its_range)
    return {path: usual[path] if _is_pinned(usual[path]) else _span(found[path]) for path in own}


def _is_pinned(found: Range) -> bool:
    return any(clue.strength == Strength.PIN for clue in found[2])


def _span(ranges: Sequence[Range]) -> Range:
    first, last = min(ranges, key=lambda each: each[:2]), max(ranges, key=lambda each: each[1])
    return first[0], last[1], tuple(dict.fromkeys([*first[2], *last[2]]))


def _bounds(clues: Iterable[Clue]) -> Range:
    """The tightest bounds, which may cross, and the clues that set them."""
    clues = list(clues)
    lower = max((clue for clue in clues if clue.oldest), key=lambda clue: clue.oldest or (), default=None)
    upper = min((clue for clue in clues if clue.newest), key=lambda clue: clue.newest or (), default=None)
    why = tuple(dict.fromkeys(clue for clue in (lower, upper) if clue))
    return _known(lower and lower.oldest or OLDEST_TORCH), _known(upper and upper.newest or NEWEST_TORCH), why


def _known(release: Release) -> Version:
    return min(max((release[0], release[1]), OLDEST_TORCH), NEWEST_TORCH)


def _project_range(clues: Sequence[Clue]) -> Range:
    """Exact pins outrank the code, and the code outranks weaker clues, which count in turn while they fit."""
    if pins := _about("torch", clues, Strength.PIN):
        return _span([_bounds([pin]) for pin in pins])
    kept = _without_leftovers(_about("torch", clues, Strength.FIRM))
    python_2 = [clue for clue in _about("python", clues, Strength.FIRM) if clue.newest == PYTHON_2][:1]
    weak = [clue for clue in _about("torch", clues) if clue.strength < Strength.FIRM]
    weak += [clue._replace(about="torch", newest=LAST_FOR_PYTHON_2, strength=Strength.HINT) for clue in python_2]
    for clue in sorted(weak, key=lambda clue: -clue.strength):
        oldest, newest, why = _bounds([*kept, clue])
        kept = list(why) if oldest <= newest else kept
    return _bounds(kept)


def _without_leftovers(clues: Sequence[Clue]) -> list[Clue]:
    """Old idioms stay behind in code that has moved on; new ones cannot come early."""
    oldest = _bounds(clues)[0]
    return [clue for clue in clues if not clue.newest or _known(clue.newest) >= oldest]


def _part_range(clues: Sequence[Clue], surroundings: Surroundings, whole: Range) -> Range:
    """That other code is new does not prove this code new, if no import links them. It may be an old project within."""
    if not _about("torch", clues, Strength.HINT):
        return whole
    its_own = _project_range([*surroundings.clues, *clues])
    return _span([its_own, whole]) if its_own[0] < whole[0] else whole


def _program_range(clues: Sequence[Clue], whole: Range) -> Range:
    """In a half-ported project, a program whose own firm clues contradict the rest goes by its own."""
    oldest, newest, why = _bounds(_without_leftovers(_about("torch", clues, Strength.FIRM)))
    if newest < whole[0] or oldest > whole[1]:
        return _project_range(clues)
    own = why if oldest > whole[0] or newest < whole[1] else ()
    return max(oldest, whole[0]), min(newest, whole[1]), tuple(dict.fromkeys([*own, *whole[2]]))


def _by_major(clues: Iterable[Clue]) -> dict[int, Clue]:
    return {2 if clue.newest and clue.newest < (3,) else 3: clue for clue in reversed(list(clues))}


def _distinct(clues: Mapping[str, Sequence[Clue]], paths: Iterable[str]) -> list[Clue]:
    """The first of each kind in these files."""
    found: dict[object, Clue] = {}
    for clue in (clue for path in paths for clue in clues[path]):
        found.setdefault((clue.newest, clue.strength), clue)
    return list(found.values())


def _shared(clues: Mapping[str, Sequence[Clue]], sets: Iterable[Sequence[str]]) -> dict[str, list[Clue]]:
    """For each file, the clues of every set of files that it is in."""
    found: dict[str, list[Clue]] = defaultdict(list)
    for paths in sets:
        distinct = _distinct(clues, paths)
        for path in paths:
            found[path] += distinct
    return found


def _python(
    own: list[Clue], programs: list[Clue], part: list[Clue], project: list[Clue], outside: list[Clue], torch: Version
) -> tuple[Version, bool, tuple[Clue, ...]]:
    """The nearest evidence decides. Python 2 in code that no import links to the file only leaves it in doubt."""
    pinned = _about("python", outside, Strength.PIN)
    exact = ((3, pin.newest[1]) for pin in pinned if pin.newest and pin.oldest == pin.newest >= (3,))
    three = min(exact, default=OLD_PYTHON_3 if torch < first_torch("python-3-6-outlived") else CURRENT_PYTHON)
    scopes = [_about("python", own, Strength.SYNTAX), pinned, _about("python", own, Strength.FIRM)]
    if torch <= LAST_FOR_PYTHON_2:
        afar = project if 2 not in _by_major([*project, *outside]) else []
        scopes += [_about("python", programs, Strength.FIRM), own, programs, [*part, *outside], afar]
    for scope in scopes:
        by_major = _by_major(scope)
        if len(by_major) == 1 or (by_major and all(clue in own for clue in scope)):
            return PYTHON_2 if min(by_major) == 2 else three, True, (by_major[min(by_major)],)
    return three, torch > LAST_FOR_PYTHON_2, ()


def summarise_datings(datings: Mapping[str, Dating]) -> dict[Dating, list[str]]:
    """The paths of each distinct dating, the commonest first."""
    groups: dict[tuple[Era, Version, bool], tuple[Dating, list[str]]] = {}
    for path, dating in datings.items():
        groups.setdefault((dating.era, dating.newest, dating.python_known), (dating, []))[1].append(path)
    return dict(sorted(groups.values(), key=lambda group: -len(group[1])))
