"""What a probe gave, and how two results differ."""

import base64
import json
from itertools import zip_longest
from pathlib import Path

import numpy as np

Probe = tuple[str, str]
"""The kind of input, and the source."""
Result = dict[str, tuple[str, str]]
"""By part, a text and packed numbers."""

ASPECTS = ("raises", "shape", "value", "type", "backward", "gradient", "write", "alias", "graph", "layout")
"""The gravest first."""


def read_results(path: Path) -> dict[Probe, str]:
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return {(row[0], row[1]): row[2] for row in rows if len(row) == 3 and row[2].endswith("]")}


def unpacked(text: str) -> Result:
    return {part: (words, numbers) for part, words, numbers in json.loads(text)}


def aspect_of(part: str) -> str:
    return part.partition(".")[0]


def numbers(result: Result, part: str) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.frombuffer(base64.b64decode(result[part][1]), "float32").astype("float64")


def _unequal(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Rounding errors go by the largest number."""
    largest = np.abs(old[np.isfinite(old)]).max(initial=0)
    return np.flatnonzero(~np.isclose(old, new, rtol=2e-3, atol=max(3e-4 * largest, 3e-5), equal_nan=True))


def _differs(old: Result, new: Result, part: str) -> bool:
    if part not in new or old[part] == new[part]:
        return False
    if part == "backward":  # That an old release could not differentiate harms nobody.
        return not old[part][0]
    if old[part][0] != new[part][0] or len(old[part][1]) != len(new[part][1]):
        return True
    return bool(_unequal(numbers(old, part), numbers(new, part)).size)


def differing(old: Result, new: Result) -> list[str]:
    """The parts that differ, the gravest first. What the old release refused does not count."""
    if "raises" in old or "raises" in new:
        return [] if "raises" in old else ["raises"]
    parts = [part for part in old if part != "met" and _differs(old, new, part)]
    return sorted(parts, key=lambda part: ASPECTS.index(aspect_of(part)))


def place_of(old: Result, new: Result, part: str) -> str:
    """The part, and then the first numbers, or the first word, in which it differs."""
    if part == "raises":
        return part
    if old[part][1] and len(old[part][1]) == len(new[part][1]):
        return " ".join([part, *map(str, _unequal(numbers(old, part), numbers(new, part))[:3])])
    words, later = old[part][0].split(), new[part][0].split()
    start = next((place for place, pair in enumerate(zip_longest(words, later)) if pair[0] != pair[1]), 0)
    return f"{part} {start}" if len(words) > 8 else part


def shown(result: Result, place: str) -> str:
    if "raises" in result or place == "raises":
        return result["raises"][0][:110].strip() if "raises" in result else "runs"
    part, *indices = place.split()
    if not result[part][1]:
        return " ".join(result[part][0].split()[int(indices[0]) if indices else 0 :])[:80].strip() or "-"
    values = numbers(result, part)
    return " ".join(f"{each + 0:.4g}" for each in (values[[*map(int, indices)]] if indices else values[:3]))
