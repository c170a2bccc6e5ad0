"""Pair the files of two runs by name. A name may hold a time or a loss, but an epoch's number must be the same."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from migrate.verify.compare.chance import same_but_for_chance
from migrate.verify.compare.tokens import same_text
from migrate.verify.probe.record.places import TEMPORARY


def name_keys(original: Iterable[str | None], twin: Iterable[str | None] | None) -> Callable[[str | None], str]:
    """Groups names that differ only in digits. Names made up at random have only their suffix to go by."""
    steady = None if twin is None else set(map(_without_digits, original)) & set(map(_without_digits, twin))

    def key(name: str | None) -> str:
        plain = _without_digits(name)
        return plain if steady is None or plain in steady else "*" + PurePosixPath(plain).suffix

    return key


def same_name(original: str | None, port: str | None, twin: str | None) -> bool:
    if original is None or port is None or original.startswith(TEMPORARY):
        return True
    if _without_digits(original) == _without_digits(port) and same_text(original, port):
        return True
    return twin is not None and same_but_for_chance(original, twin, port)


def in_natural_order(name: str) -> list[tuple[int, str]]:
    return [(len(part) * part.isdigit(), part) for part in re.split(r"(\d+)", name)]


def _without_digits(name: str | None) -> str:
    return "" if name is None or name.startswith(TEMPORARY) else re.sub(r"\d+", "0", name)
