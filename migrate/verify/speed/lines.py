"""Pair the lines of the original with those of the port, and name those whose cost moved most."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache

from migrate.project.tree import Tree, read_source
from migrate.verify.speed.figures import MovedLine
from migrate.verify.speed.laps import Lap

SHOWN = 5
NOTICEABLE = 0.02
"""Of the whole time."""
LIKENESS = 0.5
MOST_PAIRS = 10_000

Key = tuple[str, int, bool, str | None]


class _File:
    def __init__(self, before: bytes, after: bytes) -> None:
        self.texts = [[line.decode(errors="replace").strip() for line in data.splitlines()] for data in (before, after)]
        self._ported = line_map(*self.texts)
        self._starts = _statement_starts(after)

    def place(self, line: int, in_port: bool) -> tuple[int, bool]:
        """Pythons disagree on which line of a long statement runs, so its first stands for all."""
        if not in_port and line not in self._ported:
            return line, False
        line = line if in_port else self._ported[line]
        return self._starts.get(line, line), True

    def code(self, line: int, in_port: bool) -> str:
        return "".join(self.texts[in_port][line - 1 : line])


def moved_lines(trees: Sequence[Tree], runs: Sequence[Sequence[Lap]], faster: bool) -> tuple[MovedLine, ...]:
    """`trees` and `runs` are the original's and the port's."""
    file = cache(lambda path: _File(*(read_source(tree, path) for tree in trees)))
    costs: dict[Key, list[float]] = defaultdict(lambda: [0.0, 0.0])
    phases: dict[Key, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for side, laps in enumerate(runs):
        for (path, line, inside, phase), cost in (entry for lap in laps for entry in lap.lines.items()):
            if phase != "startup":
                key = (path, *file(path).place(line, bool(side)), inside)
                costs[key][side] += cost
                phases[key][phase] += cost
    gains = {key: (before - after) * (1 if faster else -1) for key, (before, after) in costs.items()}
    least = NOTICEABLE * max(map(sum, zip(*costs.values())), default=0.0)
    moved = sorted((key for key in gains if gains[key] > least), key=lambda key: -gains[key])[:SHOWN]
    return tuple(
        MovedLine(*key[:3], file(key[0]).code(*key[1:3]), key[3], _largest(phases[key]), *costs[key]) for key in moved
    )


def _largest(seconds: dict[str, float]) -> str:
    return max(seconds, key=seconds.__getitem__)


def line_map(before: Sequence[str], after: Sequence[str]) -> dict[int, int]:
    """For each line that survives, edited or not, its number in the port."""
    found: dict[int, int] = {}
    for tag, start, end, first, last in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if end - start == last - first:
            found.update(zip(range(start + 1, end + 1), range(first + 1, last + 1)))
        elif tag == "replace" and (end - start) * (last - first) <= MOST_PAIRS:
            for old in range(start, end):
                score, new = max((SequenceMatcher(None, before[old], after[i]).ratio(), i) for i in range(first, last))
                if score >= LIKENESS:
                    found[old + 1] = new + 1
    return found


def _statement_starts(source: bytes) -> dict[int, int]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError):
        return {}
    simple = (node for node in ast.walk(module) if isinstance(node, ast.stmt) and not hasattr(node, "body"))
    return {line: node.lineno for node in simple for line in range(node.lineno, (node.end_lineno or 0) + 1)}
