"""Work out which releases each file was written for, and say why."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fixers.analysis.clues import Clue
from fixers.analysis.summary import Project
from fixers.era import CURRENT_PYTHON, NEWEST_TORCH, OLDEST_TORCH, Era, Version

PYTHON_2, OLD_PYTHON_3 = (2, 7), (3, 6)


class Dating(NamedTuple):
    era: Era
    """The era that the analysis assumes: the oldest that fits, since that is where things can have changed."""
    newest: Version
    """The newest torch that fits."""
    python_known: bool = True
    evidence: tuple[Clue, ...] = ()

    @classmethod
    def exactly(cls, era: Era) -> "Dating":
        return cls(era, era.torch)

    def narrowed(self, clues: Iterable[Clue]) -> "Dating":
        """With the tightest upper bound that fits this file."""
        fitting = [clue for clue in clues if clue.newest and self.era.torch <= clue.newest < self.newest]
        _, newest, why = _bounds(fitting)
        return self._replace(newest=newest, evidence=(*self.evidence, *why)) if fitting else self


def date_files(
    project: Project, torch: Version | None = None, python: Version | None = None, outside: Sequence[Clue] = ()
) -> dict[str, Dating]:
    """What the user states holds for every file. `outside` are clues from pins, the README and commit dates."""
    own = {summary.path: summary.clues for summary in project.summaries}
    everything = [clue for clues in own.values() for clue in clues]
    torches = [clue for clue in (*outside, *everything) if clue.about == "torch"]
    last_for_python_2 = [
        clue._replace(about="torch", newest=(1, 4), weak=True)
        for clue in everything
        if clue.newest == PYTHON_2 and clue.about == "python"
    ]
    whole = _project_range([*torches, *last_for_python_2[:1]])
    pythons = [clue for clue in (*everything, *outside) if clue.about == "python"]
    datings = {}
    for path, clues in own.items():
        oldest, newest, why = (torch, torch, ()) if torch else _file_range(clues, whole)
        dialect, known, why_python = (python, True, ()) if python else _python(clues, pythons, oldest, newest)
        datings[path] = Dating(Era(oldest, dialect), newest, known, (*why, *why_python))
    return datings


Range = tuple[Version, Version, tuple[Clue, ...]]


def _bounds(clues: Iterable[Clue]) -> Range:
    """The tightest bounds, which may cross, and the clues that set them."""
    clues = list(clues)
    lower = max((clue for clue in clues if clue.oldest), key=lambda clue: clue.oldest or (), default=None)
    upper = min((clue for clue in clues if clue.newest), key=lambda clue: clue.newest or (), default=None)
    why = tuple(dict.fromkeys(clue for clue in (lower, upper) if clue))
    return lower and lower.oldest or OLDEST_TORCH, upper and upper.newest or NEWEST_TORCH, why


def _project_range(clues: Sequence[Clue]) -> Range:
    """Pins outrank the code, and the code outranks weak clues, which count in turn while they fit."""
    pins = [clue for clue in clues if not clue.weak and clue.what.startswith("the pin")]
    firm = [clue for clue in clues if not clue.weak]
    if pins and _bounds(pins)[0] == _bounds(pins)[1]:
        return _bounds(pins)
    kept = _without_leftovers(firm)
    # `Variable` with nothing newer outranks training without it, which is only a clue in its absence.
    for clue in sorted((clue for clue in clues if clue.weak), key=lambda clue: clue.what.startswith("training")):
        oldest, newest, _ = _bounds([*kept, clue])
        kept += [clue] if oldest <= newest else []
    return _bounds(kept)


def _without_leftovers(clues: Sequence[Clue]) -> list[Clue]:
    """Old idioms stay behind in code that has moved on; new ones cannot come early."""
    oldest = _bounds(clues)[0]
    return [clue for clue in clues if not clue.newest or clue.newest >= oldest]


def _file_range(clues: Sequence[Clue], whole: Range) -> Range:
    """In a half-ported project, a file whose own clues contradict the rest goes by its own."""
    oldest, newest, why = _bounds(_without_leftovers([c for c in clues if c.about == "torch" and not c.weak]))
    if newest < whole[0]:
        return _bounds([*why, *(c for c in clues if c.weak and c.newest and c.newest >= oldest)])
    if oldest > whole[1]:
        return oldest, newest, why
    own = why if oldest > whole[0] or newest < whole[1] else ()
    return max(oldest, whole[0]), min(newest, whole[1]), (*whole[2], *own)


def _python(
    clues: Sequence[Clue], project: Sequence[Clue], oldest: Version, newest: Version
) -> tuple[Version, bool, tuple[Clue, ...]]:
    three = OLD_PYTHON_3 if oldest < (1, 8) else CURRENT_PYTHON
    for scope in ([clue for clue in clues if clue.about == "python"], project):
        by_major = {(clue.newest or clue.oldest or three)[0]: clue for clue in reversed(scope)}
        if len(by_major) == 1 or (by_major and scope is not project):
            major = min(by_major)
            return PYTHON_2 if major == 2 else three, True, (by_major[major],)
    return three, oldest >= (1, 5), ()  # torch 1.4 was the last for Python 2


def summarise_datings(datings: Mapping[str, Dating]) -> dict[Dating, list[str]]:
    """The paths of each distinct dating, the commonest first."""
    groups: dict[tuple[Era, Version, bool], tuple[Dating, list[str]]] = {}
    for path, dating in datings.items():
        groups.setdefault((dating.era, dating.newest, dating.python_known), (dating, []))[1].append(path)
    return dict(sorted(groups.values(), key=lambda group: -len(group[1])))
