"""Which releases of torch and Python a piece of code was written for."""

import re
from datetime import date
from typing import NamedTuple

Version = tuple[int, int]

OLDEST_TORCH: Version = (0, 3)
NEWEST_TORCH: Version = (2, 14)
OLDEST_TARGET: Version = (2, 0)
OLDEST_PYTHON: Version = (2, 6)
PYTHON_2: Version = (2, 7)
PYTHON_3: Version = (3, 0)
OLD_PYTHON_3: Version = (3, 6)
"""What code for an old torch is taken to have run on, if it is Python 3."""
FORKING_PYTHON: Version = (3, 10)
"""From here on, verification forks its runs. The releases of torch for older Pythons import in a moment."""
CURRENT_PYTHON: Version = (3, 11)


def parse_version(text: str) -> Version:
    """Read the first two numbers of `1.4`, `0.3.1.post2` or `2`; raise ValueError on anything else."""
    found = re.fullmatch(r"v?(\d+)(?:\.(\d+|x)(?:[.+a-z].*)?)?", text.strip())
    if not found:
        raise ValueError(f"{text!r} is not a version such as 0.3 or 1.4")
    return int(found[1]), int(found[2]) if found[2] and found[2] != "x" else 0


def show_version(version: tuple[int, ...]) -> str:
    return f"{version[0]}.{version[1]}"


class Era(NamedTuple):
    torch: Version
    python: Version
    packages: tuple[tuple[str, tuple[tuple[int, ...], tuple[int, ...]]], ...] = ()
    """For running the code: each other package's oldest and likeliest release. If empty, those of torch's time."""
    day: date | None = None
    """For running the code: when it last ran, if its commits tell."""

    @property
    def python2(self) -> bool:
        return self.python[0] == 2

    def __str__(self) -> str:
        return f"torch {show_version(self.torch)}, Python {show_version(self.python)}"
