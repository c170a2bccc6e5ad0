"""What in a file's code shows the releases that it was written for."""

from dataclasses import dataclass

from fixers.era import Version
from fixers.syntax import nodes as n


@dataclass(frozen=True)
class Clue:
    about: str
    """`torch` or `python`."""
    oldest: Version | None
    newest: Version | None
    what: str
    path: str = ""
    line: int = 0


def code_clues(module: n.Module) -> list[Clue]:
    return [
        Clue("python", None, (2, 7), "a print statement", module.file.path, node.line) for node in module.find(n.Print)
    ]
