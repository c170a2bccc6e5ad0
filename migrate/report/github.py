"""The findings as annotations for GitHub Actions, placed from the top of the repository."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.report.patch import shown_prefix
from migrate.run.result import Result
from migrate.words import printable

Level = Literal["error", "warning", "note"]


class Annotation(NamedTuple):
    level: Level
    rule: str
    message: str
    path: str | None = None
    line: int = 1
    code: str = ""


def annotations(result: Result) -> Iterator[Annotation]:
    """A to-do is an error, an edit still to make a warning, and the rest a note."""
    prefix = repository_prefix(result.root)
    levels: dict[str, Level] = {"todo": "error", "fixed": "note" if result.written else "warning", "note": "note"}
    for item in result.items:
        line = item.port_line if result.written else item.line
        # A line of a cell is no line of the notebook's file.
        message, line = (f"Cell {item.cell}, line {line}: {item.message}", 1) if item.cell else (item.message, line)
        yield Annotation(levels[item.status], item.rule, message, prefix + item.path, max(line, 1), item.code)
    if found := result.verification:
        level: Level = "error" if found.verdict == "differs" else "note" if found.verdict == "equivalent" else "warning"
        verdict = Annotation(level, "verification", f"{found.verdict} ({found.reference} reference): {found.reason}")
        # Its line is one of the port, which is on disk only if it was written or is somebody else's.
        if (first := found.first_difference) and first.path and first.line:
            on_disk = result.written or first.path not in result.changes
            verdict = verdict._replace(path=prefix + first.path, line=first.line if on_disk else 1)
        yield verdict


def repository_prefix(root: Path) -> str:
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    return shown_prefix(root) if top is None else "".join(f"{part}/" for part in root.relative_to(top).parts)


def gravest_first(found: Iterable[Annotation]) -> list[Annotation]:
    return sorted(found, key=lambda each: ("error", "warning", "note").index(each.level))


def render(result: Result) -> str:
    """To-dos come first, since GitHub shows only the first few annotations of a step."""
    found = gravest_first(annotations(result))
    skipped = [Annotation("note", "not examined", f"{path}: {reason}") for path, reason in result.skipped.items()]
    return "\n".join(map(_command, [*found, *skipped]))


def _command(found: Annotation) -> str:
    place = f"file={_property(found.path)},line={found.line}," if found.path else ""
    level = "notice" if found.level == "note" else found.level
    return f"::{level} {place}title={_property(f'torch-migrate ({found.rule})')}::{_data(found.message)}"


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
