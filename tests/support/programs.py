"""Whole legacy programs, with what they printed on a real old release."""

import json
import math
import re
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "fixtures" / "programs"
PROGRAMS = sorted(path.parent.name for path in FOLDER.glob("*/case.json"))

_NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")


def read_program(name):
    """Its files as Latin-1, which keeps every byte, and its era."""
    files = {path.name: path.read_bytes().decode("latin-1") for path in sorted((FOLDER / name).glob("*.py"))}
    return files, json.loads((FOLDER / name / "case.json").read_text())


def prints_the_same(got, recorded):
    """Whole numbers must be equal; decimals may differ by 1e-4, or by one in the last printed place."""

    def same(a, b):
        if re.fullmatch(r"-?\d+", a) and re.fullmatch(r"-?\d+", b):
            return int(a) == int(b)
        places = 0 if "e" in b else len(b.partition(".")[2])
        return math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1.01 * 10.0**-places if places >= 3 else 1e-7)

    words_match = _NUMBER.sub("#", got).split() == _NUMBER.sub("#", recorded).split()
    return words_match and all(map(same, _NUMBER.findall(got), _NUMBER.findall(recorded)))
