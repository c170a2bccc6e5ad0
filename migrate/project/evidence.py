"""What a project's pins, READMEs and commits say of its age."""

import os
import posixpath
import re
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from fixers.dating.ranges import Surroundings
from fixers.releases.calendar import calendar, day_of, release_on
from fixers.releases.changes import release_of
from fixers.releases.clues import Clue, Strength
from fixers.releases.era import NEWEST_TORCH, PYTHON_2, PYTHON_3
from fixers.requirements.pins import Pin
from fixers.requirements.reading import readable_pins
from migrate.project.boundary import folders_up, top_of
from migrate.project.pin_files import matching, pin_files_in, text_of
from migrate.project.tree import Tree

_PROSE = re.compile(
    r"(?i)\b(pytorch|torch|python)\b[\s`*:(\[]*(?:\]\([^)]*\)\s*)?(?:version\s*)?(==|>=|=)?[\s`*v]*"
    r"(\d)\.(\d+)(?:\.[\dx]+)?[`*)]*\s*(\+|(?:or|and) (?:later|higher|newer|above))?"
)

Raised = Mapping[tuple[str, str, str], str]
"""What a pin was before we raised it, by path, package and the spec that we wrote."""


class Evidence:
    """Of one tree. Paths are from its root, and may lead above it."""

    def __init__(self, tree: Tree, raised: Raised, last_commit: date | None) -> None:
        self._tree, self._raised, self._last_commit = tree, raised, last_commit
        self._above = [posixpath.join(*[".."] * steps) for steps in range(1, len(folders_up(tree.root)))]
        self._in, self._around = cache(self._clues_in), cache(self._surroundings)

    def around(self, path: str) -> Surroundings:
        """Each package goes by the nearest folder that pins it. A README counts where nothing does."""
        return self._around(posixpath.dirname(path))

    def _surroundings(self, folder: str) -> Surroundings:
        steps = folder.split("/") if folder else []
        line = ["/".join(steps[:count]) for count in range(len(steps), steps.count(".."), -1)]
        line += ["", *self._above][steps.count("..") :]
        pinning = [
            index for index, each in enumerate(line) if any(clue.about == "torch" for clue in self._in(each, False))
        ]
        line = line[: pinning[1]] if pinning[1:] else line  # a folder that pins another torch is another environment
        found: list[Clue] = []
        for prose in (False, True):
            for each in line:
                told = {clue.about for clue in found}
                found += [clue for clue in self._in(each, prose) if clue.about not in told]
        return Surroundings((*found, *self._by_date()), self._last_commit)

    def _clues_in(self, folder: str, prose: bool) -> list[Clue]:
        if prose:
            pages = matching(self._tree, folder, ["readme*"])
            return [clue for path in pages for clue in _readme(path, text_of(self._tree, path))]
        clues = [clue for path in pin_files_in(self._tree, folder) for clue in self._pins(path)]
        exact = {clue.about for clue in clues if clue.strength == Strength.PIN}
        clues = [clue for clue in clues if clue.strength == Strength.PIN or clue.about not in exact]
        return clues if "torch" in exact else [*clues, *_by_torchvision(clues)]

    def _pins(self, path: str) -> Iterator[Clue]:
        text = text_of(self._tree, path)
        for pin in readable_pins(path, text):
            pin = pin._replace(spec=self._raised.get((path, pin.package, pin.spec), pin.spec))
            if clue := _as_clue(pin):
                yield clue._replace(path=path, line=text.count("\n", 0, pin.start) + 1)

    def _by_date(self) -> Iterator[Clue]:
        """The second clue counts where the first does not fit, as for code that was written against a preview."""
        for day in [self._last_commit + timedelta(days) for days in (7, 90)] if self._last_commit else ():
            if (newest := release_on("torch", day)[:2]) < NEWEST_TORCH:
                what = f"the code's last commit, on {self._last_commit}"
                yield Clue("torch", None, newest, what, strength=Strength.HINT)


def _as_clue(pin: Pin) -> Clue | None:
    if pin.package != "python" and pin.package not in calendar():
        return None
    oldest, newest = pin.bounds() or (None, None)
    if pin.package == "python":
        exact = bool(oldest and oldest >= (3,) or newest and newest < (3,))
    else:
        exact = bool(oldest and newest and oldest[:2] == newest[:2])
    if not exact and (pin.package == "python" or not (oldest or newest)):
        return None
    return Clue(pin.package, oldest, newest, f"the pin {pin.shown}", strength=Strength.PIN if exact else Strength.FIRM)


def _by_torchvision(clues: Iterable[Clue]) -> Iterator[Clue]:
    for clue in clues:
        if clue.about == "torchvision" and clue.oldest and clue.oldest >= release_of("vision-requires-torch"):
            torch = release_on("torch", day_of("torchvision", clue.oldest) + timedelta(7))[:2]
            yield clue._replace(about="torch", oldest=torch, newest=torch if clue.strength == Strength.PIN else None)


def _readme(path: str, text: str) -> Iterator[Clue]:
    """A README that names several versions is telling a history, and counts for nothing."""
    named: dict[str, dict[object, Clue]] = {"torch": {}, "python": {}}
    for number, line in enumerate(text.splitlines(), 1):
        for found in _PROSE.finditer(line):
            about = "python" if found[1].lower() == "python" else "torch"
            open_ended = found[2] == ">=" or bool(found[5])
            version = (int(found[3]), int(found[4])) if about == "torch" else PYTHON_2 if found[3] == "2" else PYTHON_3
            several = about == "python" and re.search(r"\b3\.\d", line) and re.search(r"\b2\.7", line)
            if not several and not (open_ended and about == "python" and version == PYTHON_2):
                clue = Clue(
                    about,
                    version,
                    None if open_ended else version,
                    f'"{found[0].strip()}"',
                    path,
                    number,
                    Strength.HINT,
                )
                named[about].setdefault((version, open_ended), clue)
    yield from (clue for clues in named.values() if len(clues) == 1 for clue in clues.values())


def last_commit(root: Path, revision: str = "HEAD", known: Collection[date] = ()) -> date | None:
    """When the project's code last changed. `known` are such days from before a migration, which is no such change."""
    if known or not any(os.path.exists(folder / ".git") for folder in folders_up(root)):
        return min(known, default=None)
    command = ["git", "log", "-1", "--no-show-signature", "--format=%as", revision, "--", "*.py", "*.ipynb"]
    try:
        return date.fromisoformat(
            subprocess.run(command, cwd=top_of(root), capture_output=True, timeout=10).stdout.decode().strip()
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
