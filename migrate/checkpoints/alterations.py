"""What a conversion did to a checkpoint, or could not judge."""

from typing import Literal, NamedTuple


class Alteration(NamedTuple):
    verb: Literal["renamed", "added", "dropped", "changed", "moved", "unsure"]
    what: str
    needed: bool = True
    """Whether the file fails without it, or gives other numbers, however it is loaded."""
