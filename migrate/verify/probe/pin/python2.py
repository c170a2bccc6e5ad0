"""Make Python 2's `random` pick integers as Python 3 does. The generator beneath is the same in both."""

from __future__ import absolute_import, division

import math

MYPY = False
if MYPY:
    from typing import Any


def draw_like_python3(generator_class):
    # type: (Any) -> None
    for method in (randrange, choice, shuffle, sample):
        setattr(generator_class, method.__name__, method)


def _below(generator, limit):
    # type: (Any, int) -> int
    if limit <= 0:
        raise ValueError("empty range")
    while True:
        number = generator.getrandbits(limit.bit_length())
        if number < limit:
            return int(number)


def randrange(self, start, stop=None, step=1):
    # type: (Any, int, int | None, int) -> int
    start, stop = (0, int(start)) if stop is None else (int(start), int(stop))
    return start + int(step) * _below(self, -((start - stop) // int(step)))


def choice(self, seq):
    # type: (Any, Any) -> Any
    return seq[_below(self, len(seq)) if len(seq) else 0]


def shuffle(self, x, random=None):
    # type: (Any, Any, Any) -> None
    for last in range(len(x) - 1, 0, -1):
        other = int(random() * (last + 1)) if random else _below(self, last + 1)
        x[last], x[other] = x[other], x[last]


def sample(self, population, k):
    # type: (Any, Any, int) -> list[Any]
    pool, picked = list(population), []  # type: tuple[list[Any], list[Any]]
    size = len(pool)
    if not 0 <= k <= size:
        raise ValueError("sample larger than population")
    # Python 3 takes from a shrinking pool when the population is small beside the sample, and else retries repeats.
    if size <= 21 + (4 ** math.ceil(math.log(k * 3, 4)) if k > 5 else 0):
        for left in range(size, size - k, -1):
            index = _below(self, left)
            picked.append(pool[index])
            pool[index] = pool[left - 1]
        return picked
    taken = set()  # type: set[int]
    while len(picked) < k:
        index = _below(self, size)
        if index not in taken:
            taken.add(index)
            picked.append(pool[index])
    return picked
