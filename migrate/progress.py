"""How long work says what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]
"""Takes one short line that says what is being done now."""
