"""What git ignores under a folder. It need not be in a repository, and git need not be installed."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

Patterns = Sequence[tuple[str, GitIgnoreSpec]]
"""Each with the absolute folder that it speaks of, outermost first."""


class Ignores:
    def __init__(self, start: Path) -> None:
        self._start = start

    def inherited(self) -> Patterns:
        """From the folders above, up to the repository's top. Naming an ignored folder overrules them."""
        folders = [self._start, *self._start.parents]
        top = next((i for i, folder in enumerate(folders) if os.path.exists(folder / ".git")), None)
        if top is None:
            return []
        found = [*_read(folders[top], ".git/info/exclude")]
        found += (each for folder in folders[top:0:-1] for each in _read(folder, ".gitignore"))
        return [each for each in found if not _matches(f"{self._start.as_posix()}/", [each])]

    def entering(self, folder: Path, patterns: Patterns) -> Patterns:
        return [*patterns, *_read(folder, ".gitignore")]

    def covers(self, path: Path, is_folder: bool, patterns: Patterns) -> bool:
        """No pattern makes git ignore what is committed, and `data/` or `lib/` often holds such code."""
        return _matches(path.as_posix() + "/" * is_folder, patterns) and (
            path.relative_to(self._start).as_posix() not in self._committed
        )

    @cached_property
    def _committed(self) -> frozenset[str]:
        command = ["git", "-C", str(self._start), "ls-tree", "-r", "-t", "-z", "--name-only", "HEAD"]
        try:
            return frozenset(os.fsdecode(subprocess.run(command, capture_output=True, timeout=60).stdout).split("\0"))
        except (OSError, subprocess.TimeoutExpired):
            return frozenset()


def excluding(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Whether a path from the root matches what the user excludes."""
    return GitIgnoreSpec.from_lines(patterns).match_file


def _read(folder: Path, name: str) -> Patterns:
    try:
        lines = (folder / name).read_text("utf-8-sig", "surrogateescape").split("\n")
    except OSError:
        return []
    spec = GitIgnoreSpec.from_lines([])
    for line in lines:
        with contextlib.suppress(ValueError):  # git passes over a malformed pattern too
            spec += GitIgnoreSpec.from_lines([line])
    return [(folder.as_posix().rstrip("/") + "/", spec)]


def _matches(path: str, patterns: Patterns) -> bool:
    """The nearest file that mentions the path decides."""
    verdicts = (
        spec.check_file(path.removeprefix(folder)).include for folder, spec in reversed(patterns) if path != folder
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)
