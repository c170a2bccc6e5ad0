"""Which names and parameters today's libraries have. `python -m tests.support.interfaces` records the table."""

from functools import cache
from pathlib import Path

TABLE = Path(__file__).with_suffix(".tsv")
"""A row for each module or class: its name, its version if it is a package, and its members with their parameters."""


@cache
def _rows() -> dict[str, list[str]]:
    return {owner: rest for owner, *rest in (line.split("\t") for line in TABLE.read_text("utf-8").splitlines())}


@cache
def _members(owner: str) -> dict[str, str]:
    return {name: rest[:-1] for name, _, rest in (each.partition("(") for each in _rows()[owner][1].split())}


def version(package: str) -> str | None:
    return _rows().get(package, [""])[0] or None


def exists(name: str) -> bool | None:
    """None if the table does not go into the module that would hold it."""
    owner, _, last = name.rpartition(".")
    if name in _rows() or not owner:
        return name in _rows() or None
    if owner in _rows():
        return None if last.endswith("__") else last in _members(owner)
    return False if exists(owner) is False else None


def parameters(name: str) -> list[str] | None:
    """Of a function or class whose signature Python can read. `**` stands for any further keywords."""
    owner, _, last = name.rpartition(".")
    listed = _members(owner).get(last) if owner in _rows() else None
    return listed.split(",") if listed else None
