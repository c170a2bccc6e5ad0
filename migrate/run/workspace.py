"""The project that a command was pointed at: its root, its files, and a summary of each."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fixers.bases.file_rule import FileRule
from fixers.dating.signs import code_clues
from fixers.engine.catalogue import catalogue
from fixers.linking.parts import LARGE
from fixers.linking.summary import Project, Summary, summarise
from fixers.syntax import SourceError, parse_module
from migrate.project.boundary import is_marked, top_of
from migrate.project.sources.discover import SUFFIXES, Discovery, discover
from migrate.project.sources.document import Document, check_size, decode_document
from migrate.run.cache import Cache
from migrate.run.workers import Workers

_MOST_AROUND = 5_000_000
"""Bytes of source outside the root that are read to understand it."""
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
    passed_over: set[str] = field(default_factory=set)
    """The project's sources that are not editable, and the folders that may hold more."""
    known_folder: str | None = None
    """The folder of which every source is editable or passed over."""
    notices: list[str] = field(default_factory=list)
    project: Project = field(default_factory=lambda: Project([]))
    workers: Workers = field(default_factory=Workers)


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
        elif prefix.lower().endswith(SUFFIXES) or not any(
            isinstance(it, FileRule) and it.reads(prefix) for it in catalogue().values()
        ):
            workspace.editable.add(prefix)
    context, place = _context(workspace, paths[0].resolve() == root, bool(exclude))
    for name in sorted({*workspace.editable, *context}):
        if overlay.get(name, b"") is not None:
            _read(workspace, name, overlay.get(name))
    size = sum(len(source.document.text) for source in workspace.sources.values())
    if size > QUICK:
        progress("reading the sources")
    workspace.workers = Workers(jobs, Cache(root if cache and size > LARGE else None))
    _summarise_sources(workspace, place)
    workspace.passed_over -= workspace.editable
    return workspace


def _context(workspace: Workspace, root_is_asked_for: bool, excludes: bool) -> tuple[list[str], str]:
    """The sources that are read to understand the editable ones, and the root's place among them."""
    root, top = workspace.root, top_of(workspace.root)
    if top == root and root_is_asked_for and not excludes:
        found = Discovery([], {})
    else:
        # A folder that is no project may be a home folder, too large to read for the sake of one file.
        whole = top != root or root_is_asked_for or is_marked(root)
        found = discover(top, depth=None if whole else 1)
        if not whole and any(path.count("/") for path in found.paths):
            return found.paths, root.name
    sources, skipped = ([_seen_from(root, top, name) for name in names] for names in found)
    workspace.known_folder = _seen_from(root, top, "")
    workspace.passed_over.update(sources, skipped, workspace.editable, workspace.skipped)
    outside = {name for name in sources if name.startswith("../")}
    if sum((root / name).stat().st_size for name in outside) <= _MOST_AROUND:
        return sources, root.relative_to(top.parent).as_posix()
    workspace.notices.append(
        f"The code around this folder is too large to read, so its calls were not seen. To see them, migrate {top}."
    )
    return [name for name in sources if name not in outside], root.name


def _seen_from(root: Path, top: Path, name: str) -> str:
    return Path(os.path.relpath(top / name, root)).as_posix() + "/" * name.endswith("/")


def project_with(workspace: Workspace, contents: Mapping[str, bytes]) -> Project:
    """The project as it would be if some of its files had this content."""
    texts = {name: decode_document(name, data).text for name, data in contents.items()}
    files = [(name, text) for name, text in texts.items() if text != workspace.project.text(name)]
    outcomes = workspace.workers.map(_summarise, files, iter, lambda file: len(file[1]))
    new = {name: each._replace(text=text) for (name, text), each in zip(files, outcomes) if isinstance(each, Summary)}
    return Project([new.get(each.path, each) for each in workspace.project.summaries], workspace.project.place)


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


def _summarise_sources(workspace: Workspace, place: str) -> None:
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
    workspace.project = Project(summaries, place)


def _summarise(file: tuple[str, str]) -> Summary | SourceError:
    """Without the text, which the caller has."""
    name, text = file
    try:
        module = parse_module(text, name)
    except SourceError as error:
        return error
    with closing(module.file):
        return summarise(module, code_clues(module))._replace(text="")
