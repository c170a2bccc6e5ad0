"""The file in a project that says what was migrated. Ported code can look like old code with another meaning."""

import json
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from fixers.era import Era, Version, parse_version, show_version
from migrate.errors import UsageError
from migrate.sources.journal import digest, refuse_if_unfinished

NAME = ".torch-migrate.json"
FORMAT = 1
_ABOUT = "Written by torch-migrate. Commit it: it keeps a second run from migrating the same code again."


class OpenTodo(NamedTuple):
    """It stays open for as long as the file has a line with this code."""

    path: str
    code: str
    rule: str
    message: str


@dataclass
class Migrated:
    """What the records say of one file."""

    written_for: Era
    to: Version
    rules: set[str] = field(default_factory=set)
    fingerprints: set[str] = field(default_factory=set)
    todos: list[OpenTodo] = field(default_factory=list)


def fingerprint(text: str) -> str:
    """Of the code alone, so that a checkout's line ends and a notebook's outputs do not count."""
    return digest(text.replace("\r\n", "\n").encode("utf-8", "surrogatepass"))[:12]


def _runs(path: Path, data: bytes | None) -> list[Any]:
    try:
        record: Any = json.loads(data.decode("utf-8-sig")) if data is not None else {"version": FORMAT, "runs": []}
        if record["version"] > FORMAT:
            raise UsageError(f"{path}: a newer torch-migrate wrote this record; upgrade to read it")
        return list(record["runs"])
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> UsageError:
    return UsageError(f"{path}: the record of earlier runs is damaged ({error!r}); restore it from version control")


def _folders(root: Path, paths: Iterable[str]) -> Iterator[Path]:
    """Where a record about these files may lie: above the root up to its repository, and below it."""
    for folder in (root, *root.parents):
        yield folder
        if (folder / ".git").exists():
            break
    yield from sorted({root / parent for path in paths for parent in Path(path).parents} - {root})


def read_records(root: Path, paths: Collection[str], overlay: Mapping[str, bytes | None]) -> dict[str, Migrated]:
    found: dict[str, Migrated] = {}
    names = {root / path: path for path in paths}
    for folder in _folders(root, paths):
        refuse_if_unfinished(folder)
        file = folder / NAME
        data = overlay[NAME] if folder == root and NAME in overlay else file.read_bytes() if file.is_file() else None
        try:
            for run in _runs(file, data):
                era = Era(parse_version(run["from"]), parse_version(run["from_python"]))
                for listed, mark in run["paths"].items():
                    if path := names.get(folder / listed):
                        entry = found.setdefault(path, Migrated(era, parse_version(run["to"])))
                        entry.to = max(entry.to, parse_version(run["to"]))
                        entry.rules.update(word for line in run["rules"] for word in line.split())
                        entry.fingerprints.add(mark)
                        entry.todos += [OpenTodo(**{**t, "path": path}) for t in run["todo"] if t["path"] == listed]
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _damaged(file, error) from None
    return found


def extended_record(
    root: Path, ports: Mapping[str, tuple[Era, str]], to: Version, rules: Collection[str], todos: Collection[OpenTodo]
) -> tuple[bytes | None, bytes]:
    """The root's record as it is, and with one more run. `ports` has each file's era and new text."""
    path = root / NAME
    before = path.read_bytes() if path.is_file() else None
    runs = _runs(path, before)
    for era in dict.fromkeys(era for era, _ in ports.values()):
        paths = {name: fingerprint(text) for name, (its_era, text) in sorted(ports.items()) if its_era == era}
        runs.append(
            {
                "from": show_version(era.torch),
                "from_python": show_version(era.python),
                "to": show_version(to),
                "rules": textwrap.wrap(" ".join(sorted(rules)), 110, break_on_hyphens=False),
                "paths": paths,
                "todo": [todo._asdict() for todo in todos if todo.path in paths],
            }
        )
    return before, (json.dumps({"about": _ABOUT, "version": FORMAT, "runs": runs}, indent=2) + "\n").encode()
