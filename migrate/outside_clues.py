"""What a project's pins, README and commit dates say of its era."""

import os
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from fixers.analysis.clues import Clue
from fixers.era import NEWEST_TORCH, OLDEST_TORCH, Version

PIN_FILES = (
    "requirements*.txt",
    "requirements/*.txt",
    "setup.py",
    "setup.cfg",
    "pyproject.toml",
    "Pipfile",
    "*environment*.y*ml",
)

_PIN = re.compile(
    r"""(?<![\w.-])(?:py)?torch(?:-cpu|-gpu)?["']?\s*(?:=\s*["'])?\s*(===?|~=|>=?|<=?|=|-|\^)\s*(\d+)\.(\d+)(?:[\w.*+]*\s*,\s*(<=?)\s*(\d+)\.(\d+))?"""
)
_PROSE = re.compile(
    r"(?i)\b(pytorch|torch|python)\b[\s`*:(\[]*(?:\]\([^)]*\)\s*)?(?:version\s*)?(==|>=|=)?[\s`*v]*"
    r"(\d)\.(\d+)(?:\.[\dx]+)?[`*)]*\s*(\+|(?:or|and) (?:later|higher|newer|above))?"
)
_RELEASED = {(0, 4): "2018-04", (1, 0): "2018-10", (1, 1): "2019-04", (1, 2): "2019-08", (1, 3): "2019-10"}
_RELEASED |= {(1, 4): "2020-01", (1, 5): "2020-04", (1, 6): "2020-07", (1, 7): "2020-10", (1, 8): "2021-03"}
_RELEASED |= {(1, 9): "2021-06", (1, 10): "2021-10", (1, 11): "2022-03", (1, 12): "2022-06", (1, 13): "2022-10"}
_RELEASED |= {(2, 0): "2023-03"}
"""The month of each release, or of its preview where that was widely used."""


def outside_clues(root: Path) -> list[Clue]:
    pins = [clue for pattern in PIN_FILES for path in sorted(root.glob(pattern)) for clue in _pins(path, root)]
    prose = [clue for path in sorted(root.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")) for clue in _readme(path)]
    return [*pins, *(clue for clue in prose if clue.about == "python" or not pins), *_commit_date(root)]


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        yield from enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1)
    except OSError:
        return


def _known(major: str, minor: str) -> Version:
    return min(max((int(major), int(minor)), OLDEST_TORCH), NEWEST_TORCH)


def _pins(path: Path, root: Path) -> Iterator[Clue]:
    for number, line in _lines(path):
        if found := _PIN.search(line.partition("#")[0]):
            version = _known(found[2], found[3])
            oldest = None if found[1].startswith("<") else version
            newest = _known(found[5], found[6]) if found[4] else None if found[1][0] in ">^" else version
            yield Clue("torch", oldest, newest, f"the pin `{found[0]}`", path.relative_to(root).as_posix(), number)


def _readme(path: Path) -> Iterator[Clue]:
    """A README that names several versions is telling a history, and counts for nothing."""
    named: dict[str, dict[tuple[Version, bool], Clue]] = {"torch": {}, "python": {}}
    for number, line in _lines(path):
        for found in _PROSE.finditer(line):
            about, open_ended = (
                found[1].lower().removeprefix("py").replace("thon", "python"),
                found[2] == ">=" or bool(found[5]),
            )
            version = _known(found[3], found[4]) if about == "torch" else (2, 7) if found[3] == "2" else (3, 0)
            several = about == "python" and re.search(r"\b3\.\d", line) and re.search(r"\b2\.7", line)
            if not several and not (open_ended and version == (2, 7)):
                clue = Clue(
                    about,
                    version,
                    None if open_ended else version,
                    f'"{found[0].strip()}"',
                    path.name,
                    number,
                    weak=True,
                )
                named[about].setdefault((version, open_ended), clue)
    yield from (clue for clues in named.values() if len(clues) == 1 for clue in clues.values())


def _commit_date(root: Path) -> Iterator[Clue]:
    if not any(os.path.exists(folder / ".git") for folder in (root, *root.resolve().parents)):
        return
    import subprocess

    command = ["git", "-C", str(root), "log", "-1", "--no-show-signature", "--format=%as", "--", "*.py", "*.ipynb"]
    try:
        last = date.fromisoformat(subprocess.run(command, capture_output=True, text=True, timeout=10).stdout.strip())
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return
    out = [version for version, month in _RELEASED.items() if month <= f"{last:%Y-%m}"]
    if len(out) < len(_RELEASED):
        yield Clue("torch", None, max(out, default=OLDEST_TORCH), f"the code's last commit, on {last}", weak=True)
