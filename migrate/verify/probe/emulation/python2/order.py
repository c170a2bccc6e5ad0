"""The order in which CPython 2.7 iterated over a dict: that of the slots in its hash table."""

from functools import lru_cache
from typing import Any

from ..release import note

_WORD = 2**64


class _Unknown(Exception):
    pass


def each(items: Any) -> Any:
    """`for x in each(items)` stands for `for x in items`."""
    return keys(items) if isinstance(items, dict) and type(items).__iter__ is dict.__iter__ else items


def keys(mapping: Any) -> list[Any]:
    """Right for a dict that was filled key by key. Deleted keys, and a long literal, can change the order of others."""
    present = tuple(dict.keys(mapping))
    if len(present) < 2:
        return list(present)
    try:
        order = _order(tuple(map(_hash, present)))
    except _Unknown:
        note("Python 2 ordered this dict by the addresses of its keys; it is in the order of insertion here")
        return list(present)
    if order != sorted(order):
        note("Python 2 went through this dict in the order of its hashes, and today's goes in the order of insertion")
    return [present[index] for index in order]


def _hash(key: Any) -> int:
    if isinstance(key, str):
        return _hash_text(key)
    if isinstance(key, tuple):
        value, factor = 0x345678, 1000003
        for index, item in enumerate(key, 1):
            value = (value ^ _hash(item)) * factor % _WORD
            factor += 82520 + 2 * (len(key) - index)
        return (value + 97531) % _WORD
    if (isinstance(key, float) and key % 1 == 0) or (hasattr(key, "__index__") and not hasattr(key, "requires_grad")):
        return (-2 if key == -1 else int(key)) % _WORD
    raise _Unknown


@lru_cache(maxsize=1 << 16)
def _hash_text(text: str) -> int:
    codes = text.encode("utf-8", "surrogateescape")
    value = codes[0] << 7 if codes else 0
    for code in codes:
        value = (1000003 * value ^ code) % _WORD
    return value ^ len(codes)


@lru_cache(maxsize=32)
def _order(hashes: tuple[int, ...]) -> list[int]:
    slots: list[int | None] = [None] * 8
    for index in range(len(hashes)):
        _insert(slots, hashes, index)
        used = index + 1
        if used * 3 >= len(slots) * 2:
            old, slots = slots, [None] * (1 << ((2 if used > 50000 else 4) * used).bit_length())
            for moved in old:
                if moved is not None:
                    _insert(slots, hashes, moved)
    return [index for index in slots if index is not None]


def _insert(slots: list[int | None], hashes: tuple[int, ...], index: int) -> None:
    slot = perturbation = hashes[index]
    while slots[slot % len(slots)] is not None:
        slot = 5 * slot + perturbation + 1
        perturbation >>= 5
    slots[slot % len(slots)] = index
