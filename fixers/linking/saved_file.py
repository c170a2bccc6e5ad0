"""What a checkpoint on disk holds. The application reads the file, and hands the rules this."""

from typing import NamedTuple


class SavedFile(NamedTuple):
    path: str
    """From the project's root."""
    problem: str = ""
    """Why nothing can be read from it."""
    keys: tuple[str, ...] = ()
    """At its top, if it is a dict."""
    refused: tuple[str, ...] = ()
    """The classes and functions in it that the safe loader refuses, and still would after a conversion."""
    listable: bool = True
    """Whether `safe_globals` with those would do."""
    calls: tuple[str, ...] = ()
    """Those of them that a load would call, and that are not known to build plain data."""
    obstacle: str = ""
    """Why the safe loader cannot read it until it is converted, as in "was pickled by Python 2"."""
    stale: tuple[str, ...] = ()
    """What a conversion must do before any load of it works as it did."""
    binary_strings: bool = False
    """Python 2 wrote bytes into it as strings, which only Latin-1 reads back."""

    @property
    def shown(self) -> str:
        """What it holds, for a message."""
        return ", ".join(self.refused[:3]) + f" and {len(self.refused) - 3} more" * (len(self.refused) > 3)

    @property
    def needs_converting(self) -> bool:
        """An obstacle alone is none for a load that must allow objects anyway."""
        return bool(self.stale or (self.obstacle and not self.refused))
