"""Work out which releases each file was written for, and say why."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fixers.analysis.clues import Clue, code_clues
from fixers.analysis.summary import Project
from fixers.era import CURRENT_PYTHON, NEWEST_TORCH, OLDEST_TORCH, Era, Version

PYTHON_2, OLD_PYTHON_3 = (2, 7), (3, 6)


@dataclass(frozen=True)
class Dating:
    era: Era
    """The era that the analysis assumes: the oldest that fits, since that is where things can have changed."""
    newest: Version
    """The newest torch that fits."""
    python_known: bool = True
    evidence: tuple[Clue, ...] = ()

    @classmethod
    def exactly(cls, era: Era) -> "Dating":
        return cls(era, era.torch)


def date_files(
    project: Project, torch: Version | None = None, python: Version | None = None, outside: Sequence[Clue] = ()
) -> dict[str, Dating]:
    """What the user states holds for every file. `outside` are clues from pins, the README and commit dates."""
    own: dict[str, list[Clue]] = {path: [] for path in project.numbers}
    if torch is None or python is None:
        for path, number in project.numbers.items():
            own[path] = code_clues(project.module(number))
            project.trim()
    everything = [clue for clues in own.values() for clue in clues]
    whole = _project_range([clue for clue in (*outside, *everything) if clue.about == "torch"], outside)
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


def _project_range(clues: Sequence[Clue], outside: Sequence[Clue]) -> Range:
    pins = [clue for clue in outside if clue.about == "torch" and clue.oldest and clue.oldest == clue.newest]
    if pins and len({clue.oldest for clue in pins}) == 1:
        return _bounds(pins)
    oldest, newest, why = _bounds(clues)
    if oldest <= newest:
        return oldest, newest, why
    # Half ported: a file with no clues of its own may belong to either half.
    return newest, _bounds(clue for clue in clues if not clue.newest or clue.newest >= oldest)[1], why


def _file_range(clues: Sequence[Clue], whole: Range) -> Range:
    torch = [clue for clue in clues if clue.about == "torch"]
    oldest, newest, why = _bounds(torch)
    if oldest > newest:  # old idioms that were left in a file that has moved on
        oldest, newest, why = _bounds(clue for clue in torch if not clue.newest or clue.newest >= oldest)
    if newest < whole[0] or oldest > whole[1]:
        return oldest, newest, why
    tighter = [
        clue for clue in why if (clue.oldest or OLDEST_TORCH) > whole[0] or (clue.newest or NEWEST_TORCH) < whole[1]
    ]
    return max(oldest, whole[0]), min(newest, whole[1]), (*whole[2], *tighter)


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
