"""The Python API. Options are keywords named as on the command line, but `--from` is `from_torch`.

Nothing here prints. Bad input raises `UsageError`.
"""

import os
from collections.abc import Mapping
from dataclasses import fields
from io import BytesIO
from pathlib import Path
from tokenize import detect_encoding
from typing import Any, NamedTuple

from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes
from migrate.checkpoints.conversion import Conversion, Wishes
from migrate.custom_rules import read_rule_file
from migrate.errors import UsageError
from migrate.git.branch import Order, make_branch
from migrate.project.boundary import find_root
from migrate.project.settings import Options, Settings, load_settings
from migrate.project.writing import undo as undoing
from migrate.project.writing.lock import locked
from migrate.report.json_report import report as as_json
from migrate.run import converting
from migrate.run.pipeline import Run, write_port
from migrate.run.result import Result
from migrate.run.single_file import migrate_content
from migrate.run.two_trees import compare

__all__ = [
    "Context",
    "Conversion",
    "Outcome",
    "Result",
    "Rewritten",
    "Rule",
    "UsageError",
    "apply",
    "as_json",
    "branch",
    "convert",
    "fixed",
    "nodes",
    "note",
    "preview",
    "rewrite",
    "todo",
    "undo",
    "verify",
]

StrPath = str | os.PathLike[str]

_INTERNAL = {"verify", "rule_files", "target"}
_OPTIONS = {each.name for each in (*fields(Settings), *fields(Options))} - _INTERNAL | {"rules"}
_BRANCHING = {each.name for each in fields(Order)} - {"location", "given"}


class Rewritten(NamedTuple):
    source: str
    result: Result


def preview(*paths: StrPath, **options: Any) -> Result:
    """What `apply` would do. Writes nothing."""
    return _open(paths, options).migrate("preview")[1]


def apply(*paths: StrPath, **options: Any) -> Result:
    """Rewrite the files in place."""
    with locked(root := find_root(_places(paths)), _quietly):
        run = _open(paths, options)
        port, result = run.migrate("apply")
        write_port(root, run.files_to_write(port), result)
    return result


def undo(*paths: StrPath, force: bool = False) -> list[str]:
    """Restore what the last `apply` of these paths changed, and return those files."""
    undone = undoing.undo(_places(paths), force, _quietly)
    if undone.problem:
        raise UsageError(undone.problem)
    return undone.restored


def verify(path: StrPath = ".", after: StrPath | None = None, *, against: str | None = None, **options: Any) -> Result:
    """Run the original and the port. The verdict is in `verification`."""
    return compare(Path(path), Path(after) if after else None, against, _given(options), _quietly)


def branch(repository: StrPath = ".", **options: Any) -> Result:
    """Commit the migration to a branch, which `extra["branch"]` describes."""
    return make_branch(Order.of(os.fspath(repository), _given(options, _BRANCHING)), _quietly)[1]


def convert(
    file: StrPath,
    output: StrPath,
    *,
    project: StrPath = ".",
    state_dict: bool = False,
    trust: bool = False,
    rename: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> list[Conversion]:
    """Write a copy of a checkpoint, or of each in a folder, that the port in `project` loads on today's torch."""
    wishes = Wishes(state_dict, trust, rename or {}, encoding)
    return converting.convert(Path(file), Path(output), Path(project), wishes, _quietly)


def rewrite(source: str, path: StrPath | None = None, **options: Any) -> Rewritten:
    """Migrate a text. With a `path`, it stands in for that file of its project."""
    try:
        encoding = detect_encoding(BytesIO(source.encode("ascii", "replace")).readline)[0]
        content = source.encode(encoding, "surrogateescape")
    except (SyntaxError, UnicodeError) as error:
        raise UsageError(f"the source does not fit its coding line: {error}") from None
    new, result = migrate_content("preview", content, Path(path) if path else None, _given(options), _quietly)
    return Rewritten(new.decode(encoding, "surrogateescape"), result)


def _places(paths: tuple[StrPath, ...]) -> list[Path]:
    return [*map(Path, paths or ["."])]


def _open(paths: tuple[StrPath, ...], options: Mapping[str, Any]) -> Run:
    places = _places(paths)
    root = find_root(places)
    return Run.open(root, places, load_settings(root, _given(options)), _quietly)


def _given(options: Mapping[str, Any], more: set[str] | None = None) -> dict[str, Any]:
    known = _OPTIONS | (more or set())
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"unknown option {unknown[0]!r}; the options are {', '.join(sorted(known))}")
    given = dict(options)
    files = given.pop("rules", None) or ()
    files = [files] if isinstance(files, str | os.PathLike) else files
    for name, kind in (("work_dir", Path), ("save_run", Path), ("python", os.fspath), ("legacy_python", os.fspath)):
        if given.get(name):
            given[name] = kind(given[name])
    return given | {"rule_files": tuple(read_rule_file(Path(each)) for each in files)}


def _quietly(_line: str) -> None:
    pass
