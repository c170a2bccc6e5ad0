"""Sketches of tensors, and the distance between two. The probe and the verifier share this; it needs no numpy."""

from __future__ import absolute_import, division

import collections
import hashlib
import math

MYPY = False
if MYPY:
    from typing import Any, Sequence

    Label = tuple[Any, Any, Any]  # a parameter's name, and the sketches of its value and gradient

# `values` holds the elements of a small tensor, or random projections of a large one that keep distances.
# `epsilon` is the dtype's rounding error, 0 for integers. `odd` is a checksum of where NaN and infinities are,
# and negative if there is a NaN.
# The probe writes plain tuples, as the verifier could not import this class under the probe's name.
Sketch = collections.namedtuple("Sketch", ["shape", "epsilon", "norm", "values", "odd"])
DIGESTED = 1 << 16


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


def digest(stream):
    # type: (Any) -> str
    """Of a file's size and its two ends, which is quick however big it is."""
    head = stream.read(DIGESTED)
    stream.seek(0, 2)
    size = stream.tell()
    stream.seek(max(0, size - DIGESTED))
    return "{0}-{1}".format(size, hashlib.sha1(head + stream.read()).hexdigest())


def is_void(sketch):
    # type: (Any) -> bool
    """Whether NaN is all that it holds, zeros and infinities aside. Two such tensors agree whatever led to them."""
    return isinstance(sketch, tuple) and sketch[4] < 0 and not sketch[2]


def pair_up(first, second):
    # type: (Sequence[Label], Sequence[Label]) -> list[tuple[int, int]]
    """Pair two lists by names that both use once, then by shape and nearness. Gives indexes."""
    counts = [collections.Counter(label[0] for label in side) for side in (first, second)]
    named = {name: j for j, (name, _, _) in enumerate(second) if name and counts[0][name] == counts[1][name] == 1}
    pairs = [(i, named[label[0]]) for i, label in enumerate(first) if label[0] in named]
    free = [j for j, label in enumerate(second) if label[0] not in named]
    for i, label in enumerate(first):
        if label[0] in named:
            continue
        alike = [j for j in free if squeezed(second[j][1][0]) == squeezed(label[1][0])]
        if alike:
            j = min((_apart(label, second[j]), j) for j in alike)[1]
            free.remove(j)
            pairs.append((i, j))
    return sorted(pairs)


def label_of(item):
    # type: (dict[str, Any]) -> Label
    return item["name"], item["value"], item["gradient"]


def _apart(first, second):
    # type: (Label, Label) -> tuple[float, float]
    """Only gradients tell apart tensors that start alike, since releases walk a graph in different orders."""
    return distance(first[1], second[1]), distance(first[2], second[2]) if first[2] and second[2] else 0.0
