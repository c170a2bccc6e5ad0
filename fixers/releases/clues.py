"""A piece of evidence for the release that code was written for."""

from enum import IntEnum
from typing import NamedTuple

from fixers.releases.calendar import Release


class Strength(IntEnum):
    ABSENCE = 0
    """Something is missing that older code would have."""
    HINT = 1
    """A habit that outlived its release, a README or a date. It counts only if nothing firmer contradicts it."""
    FIRM = 2
    PIN = 3
    """An exact pin, or a release that the user stated."""
    SYNTAX = 4
    """Only one of Python 2 and 3 can read the file."""


class Clue(NamedTuple):
    about: str
    """A package, or `python`."""
    oldest: Release | None
    newest: Release | None
    what: str
    path: str = ""
    line: int = 0
    strength: Strength = Strength.FIRM
    word: str = ""
    """It is no clue in a project that has a method or a module of this name."""
