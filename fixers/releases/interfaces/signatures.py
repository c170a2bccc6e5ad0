"""The parameters of a library's function in one release."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

NOT_LITERAL = "?"
SENTINELS = (NOT_LITERAL, "None", "'deprecated'", "'warn'")
"""Defaults that only say that nothing was passed."""


class Signature(NamedTuple):
    """A method's is without `self`."""

    positional: tuple[str, ...]
    keywords: frozenset[str]
    defaults: dict[str, str | None]
    """For every named parameter, in order: a `repr`, `NOT_LITERAL`, or None if it is required."""
    more_positional: bool
    more_keywords: bool

    def accepts(self, count: int, keywords: Collection[str], starred: bool) -> bool:
        """A call with so many arguments by position and these by keyword. A starred one may fill any gap."""
        filled = self.positional[:count]
        return (
            (count <= len(self.positional) or self.more_positional)
            and all(name not in filled if name in self.keywords else self.more_keywords for name in keywords)
            and (starred or all(name in filled or name in keywords for name in self.required))
        )

    @property
    def required(self) -> list[str]:
        return [name for name, default in self.defaults.items() if default is None]


@cache
def read_signature(text: str) -> Signature:
    """Tabs part the parameters. Each is its kind (`/ . * k **`), its name and any default."""
    parameters = [(*each.split(" ", 2), None) for each in text.split("\t") if each]
    kinds = {each[0] for each in parameters}
    named = [(str(each[0]), str(each[1]), each[2]) for each in parameters if each[0] not in ("*", "**")]
    return Signature(
        tuple(name for kind, name, _ in named if kind != "k"),
        frozenset(name for kind, name, _ in named if kind != "/"),
        {name: default for _, name, default in named},
        "*" in kinds,
        "**" in kinds,
    )
