"""What a project's pins, README and commit dates say of its era."""

from pathlib import Path

from fixers.analysis.clues import Clue


def outside_clues(root: Path) -> list[Clue]:
    return []
