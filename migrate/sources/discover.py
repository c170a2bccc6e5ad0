"""Find the Python files and notebooks under a folder."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

SUFFIXES = (".py", ".pyw", ".ipynb")

_TOOL_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages", "dist-packages"})
_VENDORED = frozenset({"vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty", "3rdparty"})
_SHEBANG = re.compile(rb"#![^\r\n]*\bpython[\d.]*\b")


@dataclass
class Discovery:
    paths: list[str] = field(default_factory=list)
    """POSIX paths from the root, sorted."""
    skipped: dict[str, str] = field(default_factory=dict)
    """What may hold Python code and was passed over, with the reason."""


def is_source(name: str, head: bytes = b"") -> bool:
    """By suffix, or by the `#!` line of a file that has none."""
    suffix = PurePosixPath(name).suffix
    return suffix in SUFFIXES or (not suffix and bool(_SHEBANG.match(head)))


def folder_excuse(name: str, entries: Iterable[str]) -> str | None:
    """Why a folder is not the project's own code. An empty reason is not worth reporting."""
    if name.startswith(".") or name in _TOOL_FOLDERS or name.endswith(".egg-info"):
        return ""
    if {"pyvenv.cfg", "conda-meta"} & set(entries):
        return "a virtual environment"
    return "vendored code; name the folder to migrate it" if name in _VENDORED else None


def discover(
    root: Path, exclude: Sequence[str] = (), everything: bool = False, within: str = "", depth: int | None = None
) -> Discovery:
    """`exclude` holds gitignore patterns. With `everything`, git-ignored and vendored code is found too.

    The search starts at the folder `within`, and goes `depth` folders further down.
    """
    found = Discovery()
    start = f"{within}/" if within else ""
    excluded = GitIgnoreSpec.from_lines(exclude)

    def visit(folder: Path, prefix: str, ignores: list[tuple[str, GitIgnoreSpec]]) -> None:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            found.skipped[prefix or "."] = f"cannot be listed: {error.strerror}"
            return
        excuse = folder_excuse(folder.name, (entry.name for entry in entries)) if prefix != start else None
        if excuse is not None and not (everything and folder.name in _VENDORED):
            if excuse:
                found.skipped[prefix] = excuse
            return
        if not everything and (folder / ".gitignore").is_file():
            ignores = [*ignores, (prefix, _read_ignores(folder / ".gitignore"))]
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = prefix + entry.name + "/" * is_folder
            if excluded.match_file(path) or not (is_folder or _holds_python(entry)):
                continue
            if _ignored(path, ignores):
                if not is_folder or _has_sources(entry.path):
                    found.skipped[path] = "ignored by git"
            elif is_folder:
                if depth is None or path.count("/") <= depth:
                    visit(Path(entry.path), path, ignores)
            elif not entry.is_symlink():
                found.paths.append(path)
            elif not Path(entry.path).resolve().is_relative_to(root.resolve()):
                found.skipped[path] = "a link to a file outside the project"

    visit(root / within, start, [])
    found.paths.sort()
    return found


def _read_ignores(path: Path) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(path.read_text("utf-8", "replace").splitlines())
    except (OSError, ValueError):
        return GitIgnoreSpec.from_lines([])


def _ignored(path: str, ignores: Sequence[tuple[str, GitIgnoreSpec]]) -> bool:
    """The nearest .gitignore that mentions the path decides."""
    verdicts = (spec.check_file(path.removeprefix(prefix)).include for prefix, spec in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _has_sources(folder: str) -> bool:
    """Looks at the top level only: an ignored folder is often a data set of a million files."""
    try:
        return not Path(folder).name.startswith(".") and any(name.endswith(SUFFIXES) for name in os.listdir(folder))
    except OSError:
        return False


def _holds_python(entry: os.DirEntry[str]) -> bool:
    if "." in entry.name:
        return is_source(entry.name) and (entry.is_file() or entry.is_symlink() and not entry.is_dir())
    try:
        if not entry.is_file():
            return False
        with open(entry.path, "rb") as stream:
            return is_source(entry.name, stream.read(200))
    except OSError:
        return False
