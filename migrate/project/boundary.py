"""Where a project ends, seen from one of its folders."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from migrate.errors import UsageError

_MARKS = (".git", "setup.py", "setup.cfg", "pyproject.toml", "requirements.txt")
_FRONT_PAGES = ("readme", "licen")


def is_marked(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in _MARKS)


def folders_up(root: Path) -> list[Path]:
    """From `root` to its repository's root. Outside a repository, to the top of what looks like its project."""
    shared = {Path.home(), Path(tempfile.gettempdir()).resolve(), Path(root.anchor)}
    line = [root]
    while not (line[-1] / ".git").exists() and line[-1] not in shared and line[-1].parent not in shared:
        line.append(line[-1].parent)
    if (line[-1] / ".git").exists():
        return line
    top = 0
    for index, folder in enumerate(line):
        if is_marked(folder) or _has_front_page(folder):
            return line[: index + 1] if is_marked(folder) else line[: top + 1]
        if index == top and _is_imported_from_above(folder):
            top += 1
    return line[: top + 1]


def top_of(root: Path) -> Path:
    """The folder whose code is read to understand that of `root`. A project within a repository stands alone."""
    line = folders_up(root)
    return next((folder for folder in line if is_marked(folder)), line[-1])


def _has_front_page(folder: Path) -> bool:
    return any(path.name.lower().startswith(_FRONT_PAGES) for path in folder.glob("*"))


def _is_imported_from_above(folder: Path) -> bool:
    if (folder.parent / "__init__.py").is_file():
        return True
    name = re.escape(os.fsencode(folder.name))
    statement = re.compile(rb"^[ \t]*(?:from|import)[ \t]+%s(?![\w-])" % name, re.MULTILINE)
    try:
        return any(statement.search(script.read_bytes()) for script in folder.parent.glob("*.py") if script.is_file())
    except OSError:
        return False


def find_root(paths: Sequence[Path]) -> Path:
    """One folder is its own root. Otherwise it is the folder that holds all the paths, outside any package."""
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path}: no such file or folder")
    if len(paths) == 1 and paths[0].is_dir():
        return paths[0].resolve()
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in map(Path.resolve, paths)]))
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return root


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "torch-migrate")
