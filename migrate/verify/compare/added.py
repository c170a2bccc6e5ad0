"""Recognise a message that the port's author added."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from migrate.verify.compare.tokens import without_reprs
from migrate.verify.running.scratch import walk_files

_STRING = re.compile(r"""(['"])(.*?)\1""")
_NOT_WORDING = re.compile(r"\{[^{}]*\}|%[-+ #\d.]*[a-z]|\\[a-z]")
_NUMBER = re.compile(r"(?<![\w.])(?<!cuda:)\d|\b(?:nan|inf)\b")


@dataclass(frozen=True)
class NewWording:
    original: Path
    port: Path

    def explains(self, line: str) -> bool:
        """A line that the original could have printed too shows that the port took another branch, and is not new."""
        if _NUMBER.search(without_reprs(line)):
            return False
        return any(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", line) for phrase in self._phrases)

    def explains_entry(self, key: str, value: str) -> bool:
        """Such as the `device` that a port adds to its saved options."""
        word = re.search(r"\[([A-Za-z_]\w*)\]$", key)
        if not word or _NUMBER.search(value.lower()):
            return False
        before, after = (sum(text.replace("-", "_").count(word[1]) for text in side) for side in self._sources)
        return after > before

    @cached_property
    def _sources(self) -> list[list[str]]:
        return [
            [path.read_text(errors="replace") for path in walk_files(root) if path.suffix == ".py" and path.is_file()]
            for root in (self.original, self.port)
        ]

    @cached_property
    def _phrases(self) -> set[str]:
        return _phrases_in(self._sources[1]) - _phrases_in(self._sources[0])


def _phrases_in(sources: list[str]) -> set[str]:
    strings = (found[2] for source in sources for found in _STRING.finditer(source))
    return {phrase.strip() for string in strings for phrase in _NOT_WORDING.split(string)} - {""}
