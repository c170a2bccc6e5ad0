"""What it takes to install packages beside today's torch.

`requirements.json` is recorded by `tools/record_requirements.py`. `installing.tsv` is assumed.
"""

import json
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent


class InstallAdvice(NamedTuple):
    names: str
    """Patterns, with spaces between."""
    action: str
    """What a requirement gets that allows nothing from `oldest` on, or with no `oldest` any: raise, drop or to-do."""
    oldest: str = ""
    beside_numpy: str = ""
    """The oldest release that works with today's NumPy."""
    why: str = ""


@cache
def _rows() -> list[InstallAdvice]:
    return [
        InstallAdvice(*line.split("\t")) for line in (_FOLDER / "installing.tsv").read_text("utf-8").splitlines()[1:]
    ]


@cache
def advice_on(package: str) -> InstallAdvice | None:
    return next((row for row in _rows() if any(fnmatchcase(package, each) for each in row.names.split())), None)


@cache
def requirements_of(package: str) -> dict[str, str]:
    """What today's release of a recorded package asks of Python and of other packages."""
    return json.loads((_FOLDER / "requirements.json").read_bytes()).get(package, {})
