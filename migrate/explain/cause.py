"""What `explain -` says of one error."""

from typing import NamedTuple

from fixers.releases.changes import ReleaseChange


class Cause(NamedTuple):
    why: str
    release: str
    cure: str
    rules: tuple[str, ...]
    """None of them, if no rewrite helps."""
    when: str = ""
    sure: bool = True
    """False if other mistakes give the same message."""

    @classmethod
    def of(cls, change: ReleaseChange, sure: bool) -> "Cause":
        return cls(change.what, change.shown, change.cure, change.rules, change.when, sure)
