"""The project that a command was pointed at: its root, its files, and a summary of each."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fixers.analysis.parts import LARGE
from fixers.analysis.summary import Project, Summary, summarise
from fixers.syntax import SourceError, parse_module
from migrate.cache import Cache
from migrate.errors import UsageError
from migrate.sources.discover import discover
from migrate.sources.document import Document, check_size, decode_document
from migrate.workers import Workers

_ROOT_MARKS = (".git", "setup.py", "setup.cfg", "pyproject.toml", "requirements.txt")
QUICK = 30_000
"""Characters of source that are read and analysed in a moment, so that progress would only flicker."""


class Source(NamedTuple):
    data: bytes
    document: Document


@dataclass(eq=False, repr=False)
class Workspace:
    """A project's files, read and summarised."""

    root: Path
    sources: dict[str, Source] = field(default_factory=dict)
    editable: set[str] = field(default_factory=set)
    """The other sources are read only to understand these."""
    unreadable: dict[str, SourceError] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    project: Project = field(default_factory=lambda: Project([]))
    workers: Workers = field(default_factory=Workers)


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


def open_workspace(
    root: Path,
    paths: Sequence[Path],
    exclude: Sequence[str] = (),
    jobs: int | None = None,
    overlay: Mapping[str, bytes | None] | None = None,
    cache: bool = False,
    progress: Callable[[str], None] = lambda line: None,
) -> Workspace:
    """Read the project. `overlay` replaces the content of some files, or with None removes them."""
    workspace, overlay = Workspace(root), overlay or {}
    for path in map(Path.resolve, paths):
        prefix = "" if path == root else path.relative_to(root).as_posix()
        if path.is_dir():
            found = discover(root, exclude, within=prefix)
            workspace.editable.update(found.paths)
            workspace.skipped.update(found.skipped)
        else:
            workspace.editable.add(prefix)
    # A folder that is no project may be a home folder, too large to read for the sake of one file.
    whole = paths[0].resolve() == root or any((root / mark).exists() for mark in _ROOT_MARKS)
    context = [] if paths[0].resolve() == root and not exclude else discover(root, depth=None if whole else 1).paths
    for name in sorted({*workspace.editable, *context}):
        if overlay.get(name, b"") is not None:
            _read(workspace, name, overlay.get(name))
    size = sum(len(source.document.text) for source in workspace.sources.values())
    if size > QUICK:
        progress("reading the sources")
    workspace.workers = Workers(jobs, Cache(root if cache and size > LARGE else None))
    _summarise_sources(workspace)
    return workspace


def _read(workspace: Workspace, name: str, data: bytes | None) -> None:
    try:
        if data is None:
            check_size(name, (workspace.root / name).stat().st_size)
            data = (workspace.root / name).read_bytes()
        workspace.sources[name] = Source(data, decode_document(name, data))
    except OSError as error:
        workspace.unreadable[name] = SourceError(error.strerror or str(error), 1)
    except SourceError as error:
        workspace.unreadable[name] = error


def _summarise_sources(workspace: Workspace) -> None:
    files = [(name, source.document.text) for name, source in workspace.sources.items()]
    outcomes = workspace.workers.map(_summarise, files, iter, lambda file: len(file[1]))
    summaries = []
    for (name, text), outcome in zip(files, outcomes):
        if isinstance(outcome, SourceError):
            workspace.unreadable[name] = outcome
            del workspace.sources[name]
        else:
            summaries.append(outcome._replace(text=text))
    workspace.unreadable = {name: error for name, error in workspace.unreadable.items() if name in workspace.editable}
    workspace.editable &= workspace.sources.keys()
    workspace.project = Project(summaries, workspace.root.name)


def _summarise(file: tuple[str, str]) -> Summary | SourceError:
    """Without the text, which the caller has."""
    name, text = file
    try:
        module = parse_module(text, name)
    except SourceError as error:
        return error
    with closing(module.file):
        return summarise(module)._replace(text="")
