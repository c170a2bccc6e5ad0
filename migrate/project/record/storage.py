"""The file in a project that says what was migrated. Ported code can look like old code with another meaning."""

import json
import os
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from fixers.releases.era import Era, Version, parse_version, show_version
from migrate.errors import UsageError
from migrate.project.record.fingerprints import Marks
from migrate.project.tree import Tree
from migrate.project.writing.journal import RECORD, refuse_if_unfinished

NAME = RECORD
FORMAT = 1
_ABOUT = "Written by torch-migrate. Commit it: it keeps a second run from migrating the same code again."


class OpenTodo(NamedTuple):
    """It stays open for as long as the file has a line with this code."""

    path: str
    code: str
    rule: str
    message: str


class RaisedPin(NamedTuple):
    path: str
    package: str
    was: str
    now: str


@dataclass
class Entry:
    """What a run did to one file. It is whole in itself: it takes over what earlier runs said of the file."""

    path: str
    written_for: Era
    at_most: Version | None
    to: Version
    rules: frozenset[str]
    port: str
    """The fingerprint of the text that the run left."""
    original: Marks | None
    """None where the record does not say."""
    stated: frozenset[str] = frozenset()
    """Which of `torch` and `python` the user stated."""
    todos: Sequence[OpenTodo] = ()
    repeatable: bool = False
    """Whether the built-in rules alone made the port, so that nothing is lost if they make it anew."""

    @property
    def changed(self) -> bool:
        return self.original is None or self.original.fingerprint != self.port


@dataclass
class Pass:
    """One `apply` or `branch`. All paths are from the root of the command that reads or writes it."""

    number: int
    """Its place among the passes of all the project's records. 0 where the record does not say."""
    entries: list[Entry] = field(default_factory=list)
    saw: str | None = None
    """The folder of which it knew every source."""
    left: Sequence[str] = ()
    """The sources there that it did not migrate, and with a final slash whole folders of them."""
    pins: Sequence[RaisedPin] = ()
    last_commit: date | None = None
    file: str = NAME
    layers: Sequence[str] = ()
    """The dotted names of layers that it replaced, which old checkpoints still have in their keys."""


def read_passes(tree: Tree, paths: Collection[str]) -> list[Pass]:
    """Of all records that may speak of these files, oldest first."""
    passes: list[Pass] = []
    for folder in _folders(tree.root, paths):
        refuse_if_unfinished(folder)
        name = _from(tree.root, folder / NAME)
        # A tree from before a migration lacks that record, but the record still tells which edits were ours.
        data = _stored(folder / NAME) or tree.overlay.get(name)
        try:
            passes += _passes(_runs(folder / NAME, data), folder, tree.root, passes)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _damaged(folder / NAME, error) from None
    return sorted(passes, key=lambda each: each.number)


def extended_record(root: Path, new: Pass) -> tuple[bytes | None, bytes]:
    """The root's record as it is, and with one more pass. A pass that is made again after a roll-back is not added."""
    before = _stored(root / NAME)
    runs, added = _runs(root / NAME, before), list(_as_runs(new))
    again = [{**run, "pass": new.number - 1} for run in added]
    runs += [] if runs[-len(again) :] == again else added
    return before, (json.dumps({"about": _ABOUT, "version": FORMAT, "runs": runs}, indent=2) + "\n").encode()


def _stored(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError as error:
        raise UsageError(f"{path}: cannot read the record of earlier runs: {error.strerror}") from None


def _runs(path: Path, data: bytes | None) -> list[Any]:
    try:
        record: Any = json.loads(data) if data is not None else {"version": FORMAT, "runs": []}
        if record["version"] > FORMAT:
            raise UsageError(f"{path}: a newer torch-migrate wrote this record; upgrade to read it")
        return list(record["runs"])
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> UsageError:
    return UsageError(f"{path}: the record of earlier runs is damaged ({error!r}); restore it from version control")


def _folders(root: Path, paths: Iterable[str]) -> list[Path]:
    """Where a record about these files may lie: above the root up to its repository, and beside any of them."""
    line = []
    for folder in (root, *root.parents):
        line.append(folder)
        if (folder / ".git").exists():
            break
    beside = {Path(os.path.normpath(root / parent)) for path in paths for parent in Path(path).parents}
    return line + sorted(beside.difference(line))


def _from(root: Path, path: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def _passes(runs: Sequence[Any], folder: Path, root: Path, earlier: Sequence[Pass]) -> list[Pass]:
    """A pass is stored as one run for each era. A run without a number is a pass, and tells only what it added."""

    def placed(path: str) -> str:
        return _from(root, folder / path) + "/" * path.endswith("/")

    passes: list[Pass] = []
    unnumbered = {entry.path: entry for each in earlier if not each.number for entry in each.entries}
    for run in runs:
        if not passes or not run.get("pass") or passes[-1].number != run["pass"] or "saw" in run:
            pins = [RaisedPin(**{**pin, "path": placed(pin["path"])}) for pin in run.get("pins", ())]
            saw = placed(run["saw"]) if run.get("saw") else None
            day = date.fromisoformat(run["last_commit"]) if run.get("last_commit") else None
            passes.append(
                Pass(int(run.get("pass", 0)), [], saw, [*map(placed, run.get("left", ()))], pins, day, placed(NAME))
            )
            passes[-1].layers = [*map(str, run.get("renamed_layers", ()))]
        era = Era(parse_version(run["from"]), parse_version(run["from_python"]))
        at_most = parse_version(run["from_at_most"]) if "from_at_most" in run else None
        rules, stated = frozenset(" ".join(run["rules"]).split()), frozenset(run.get("stated", ()))
        for listed, port in run["paths"].items():
            path = placed(listed)
            original = Marks.read(run["originals"].get(listed, port)) if "originals" in run else None
            todos = [OpenTodo(**{**todo, "path": path}) for todo in run["todo"] if todo["path"] == listed]
            entry = Entry(
                path,
                era,
                at_most,
                parse_version(run["to"]),
                rules,
                port,
                original,
                stated,
                todos,
                run.get("repeatable") is True,
            )
            if "pass" not in run:
                if first := unnumbered.get(path):
                    entry.written_for, entry.to = first.written_for, max(first.to, entry.to)
                    entry.rules, entry.todos = first.rules | rules, [*first.todos, *todos]
                unnumbered[path] = entry
            passes[-1].entries.append(entry)
    return passes


def _as_runs(new: Pass) -> Iterator[dict[str, Any]]:
    groups: dict[object, list[Entry]] = {}
    for entry in sorted(new.entries, key=lambda entry: entry.path):
        key = (
            entry.written_for,
            entry.at_most,
            entry.to,
            entry.rules,
            entry.stated,
            entry.repeatable,
            entry.original is None,
        )
        groups.setdefault(key, []).append(entry)
    once: Mapping[str, Any] = {
        "saw": new.saw,
        "left": list(new.left),
        "pins": [pin._asdict() for pin in new.pins],
        "last_commit": new.last_commit and new.last_commit.isoformat(),
        **({"renamed_layers": list(new.layers)} if new.layers else {}),
    }
    for entries in groups.values():
        first = entries[0]
        originals = {entry.path: str(entry.original) for entry in entries if entry.changed}
        yield {
            "pass": new.number,
            **once,
            "from": show_version(first.written_for.torch),
            **({"from_at_most": show_version(first.at_most)} if first.at_most else {}),
            "from_python": show_version(first.written_for.python),
            "stated": sorted(first.stated),
            "repeatable": first.repeatable,
            "to": show_version(first.to),
            "rules": textwrap.wrap(" ".join(sorted(first.rules)), 110, break_on_hyphens=False),
            "paths": {entry.path: entry.port for entry in entries},
            **({"originals": originals} if first.original else {}),
            "todo": [todo._asdict() for entry in entries for todo in entry.todos],
        }
        once = {}
