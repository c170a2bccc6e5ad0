"""Sketches of tensors, and the distance between two. The probe and the verifier share this; it needs no numpy."""

from __future__ import absolute_import, division

import collections
import math

MYPY = False
if MYPY:
    from typing import Any, Sequence

# `values` holds the elements of a small tensor, or random projections of a large one that keep distances.
# `epsilon` is the dtype's rounding error, 0 for integers. `odd` is a checksum of where NaN and infinities are.
# The probe writes plain tuples, as the verifier could not import this class under the probe's name.
Sketch = collections.namedtuple("Sketch", ["shape", "epsilon", "norm", "values", "odd"])


def length(values):
    # type: (Sequence[float]) -> float
    return math.sqrt(sum(value * value for value in values))


def squeezed(shape):
    # type: (Sequence[int]) -> list[int]
    return [0] if 0 in shape else [size for size in shape if size != 1]


def distance(first, second):
    # type: (Any, Any) -> float
    """Estimates the norm of the difference. Axes of size one do not count."""
    if first[4] != second[4] or (first[0] != second[0] and squeezed(first[0]) != squeezed(second[0])):
        return float("inf")
    return 0.0 if first[3] == second[3] else length([a - b for a, b in zip(first[3], second[3])])


def pair_up(first, second):
    # type: (Sequence[tuple[str | None, Any]], Sequence[tuple[str | None, Any]]) -> list[tuple[int, int]]
    """Pair two lists of (name, sketch) by names that both use once, then by shape and nearness. Gives indexes."""
    counts = [collections.Counter(name for name, _ in side) for side in (first, second)]
    named = {name: j for j, (name, _) in enumerate(second) if name and counts[0][name] == counts[1][name] == 1}
    pairs = [(i, named[name]) for i, (name, _) in enumerate(first) if name in named]
    free = [j for j, (name, _) in enumerate(second) if name not in named]
    for i, (name, sketch) in enumerate(first):
        if name in named:
            continue
        alike = [j for j in free if squeezed(second[j][1][0]) == squeezed(sketch[0])]
        if alike:
            j = min((distance(sketch, second[j][1]), j) for j in alike)[1]
            free.remove(j)
            pairs.append((i, j))
    return sorted(pairs)
