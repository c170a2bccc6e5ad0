"""The part of a port that rules for whole files make: requirements, scripts, C++ and new modules."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fixers.bases.file_rule import FileRule, PortedCode, remarks_on, spliced
from fixers.engine.plan import Plan
from fixers.findings import Remark, Splice
from fixers.releases.calendar import Release
from fixers.releases.era import Version
from fixers.requirements.demands import holds_back
from fixers.requirements.edited import releases_needed
from fixers.rule import Rule
from fixers.syntax.base import File
from migrate.project.pin_files import PlainText, decode
from migrate.project.sources.discover import SUFFIXES, discover_others
from migrate.project.tree import Tree
from migrate.run.result import FileChange, Item
from migrate.run.workspace import Workspace


def read_others(
    tree: Tree, paths: Sequence[Path], exclude: Sequence[str], rules: Iterable[Rule]
) -> dict[str, PlainText | str]:
    """Those that were named, or lie in a folder that was, and that one of the rules reads. A string says why not."""
    ending = "|".join(rule.files for rule in rules if isinstance(rule, FileRule)) or FileRule.files
    names = {name for path in paths for name in discover_others(tree.root, path.resolve(), exclude, ending)}
    return {name: _read(tree, name) for name in sorted(names) if tree.has(name) and not name.lower().endswith(SUFFIXES)}


def _read(tree: Tree, name: str) -> PlainText | str:
    try:
        return decode(tree.read(name))
    except (OSError, UnicodeError) as error:
        return str(error)


@dataclass(frozen=True)
class FileWork:
    """What those rules are to read."""

    tree: Tree
    files: Mapping[str, PlainText | str]
    rules: Sequence[Rule]
    target: Version
    installed: Mapping[str, Release] = field(default_factory=dict)
    migrated: bool = False
    """Whether an earlier run has edited the code or raised torch."""
    declined: Collection[str] = ()
    """The rules whose edits stay to-dos."""


class OtherFiles:
    """A source such as `setup.py` is read as the plan leaves it."""

    def __init__(self, work: FileWork, plan: Plan, workspace: Workspace) -> None:
        self._work, self._plan, self._workspace = work, plan, workspace
        self._read = {path: file for path, file in work.files.items() if isinstance(file, PlainText)}
        sources = {path: plan.text(path) for path in plan.project.numbers}
        self._texts = {path: file.text for path, file in self._read.items()}
        self._texts |= {path: sources[path] for path in workspace.editable}
        originals = {path: plan.project.text(path) for path in sources}
        whole = not workspace.unreadable and not any("vendored" in why for why in workspace.skipped.values())
        edited = releases_needed(plan.applied, work.rules, sources)
        moved = work.migrated or bool(plan.applied) or holds_back(self._texts, work.target)
        self._port = PortedCode(work.target, originals, sources, work.installed, edited, whole, moved, plan.applied)

    @cached_property
    def _remarks(self) -> list[tuple[str, Remark]]:
        found = remarks_on(dict(sorted(self._texts.items())), self._work.rules, self._port)
        unread = ((path, why) for path, why in self._work.files.items() if isinstance(why, str))
        faults = [("unreadable", Remark("todo", f"Not examined: {why}.", path, 0)) for path, why in unread]
        return [self._allowed(rule, remark) for rule, remark in found] + faults

    def _allowed(self, rule: str, remark: Remark) -> tuple[str, Remark]:
        if remark.splices and remark.path not in self._texts and self._work.tree.has(remark.path):
            message = f"{remark.message} But this file is there already, and is not among those to migrate."
            return rule, Remark("todo", message, remark.path, 0)
        declined = remark.splices and rule in self._work.declined
        return rule, remark._replace(status="todo", splices=()) if declined else remark

    @cached_property
    def _splices(self) -> dict[str, list[Splice]]:
        found: dict[str, list[Splice]] = {}
        for remark in (remark for _, remark in self._remarks if remark.splices):
            found.setdefault(remark.path, []).extend(remark.splices)
        return found

    @cached_property
    def texts(self) -> dict[str, str]:
        """Of the files that change."""
        return {path: spliced(self._texts.get(path, ""), each) for path, each in self._splices.items()}

    @cached_property
    def changes(self) -> dict[str, FileChange]:
        return {path: self._change(path, text) for path, text in sorted(self.texts.items())}

    def _change(self, path: str, text: str) -> FileChange:
        if source := self._workspace.sources.get(path):
            return FileChange(source.data, source.document.encode(text), self._plan.original(path), text)
        if read := self._read.get(path):
            return FileChange(read.encode(read.text), read.encode(text), _shown(read.text), _shown(text))
        return FileChange(None, text.encode(), "", text)

    def line_in_port(self, path: str, line: int) -> int:
        """Where a line of the text that these rules read ends up."""
        if not (splices := self._splices.get(path)):
            return line
        text = self._texts.get(path, "")
        start = File(path, text).line_starts[:line][-1]
        above = spliced(text[:start], [each for each in splices if each.start < start])
        return len(File(path, above).line_starts)

    @cached_property
    def items(self) -> list[Item]:
        return list(dict.fromkeys(self._items()))

    def _items(self) -> Iterator[Item]:
        files = {path: File(path, self._texts.get(path, "")) for path in {each.path for _, each in self._remarks}}
        ports = {path: File(path, self.texts.get(path, file.text)) for path, file in files.items()}
        for rule, (status, message, path, at, _) in self._remarks:
            line = files[path].line_of(at)
            port, port_line = ports[path], self.line_in_port(path, line)
            start = port.line_starts[:port_line][-1]
            code = _shown(port.text[start : port.line_end(start)]).strip()
            if made := self._plan.rendered.get(path):
                line = made.origins[:line][-1]
            yield Item(rule, status, message, path, line, port_line, code=code, text_line=line)


def _shown(text: str) -> str:
    return text.encode("utf-8", "replace").decode()
