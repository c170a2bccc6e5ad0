"""The part of a port that rules for whole files make: requirements, scripts, C++ and new modules."""

from collections import defaultdict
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
from migrate.project.sources.discover import discover_others
from migrate.project.tree import Tree
from migrate.run.result import FileChange, Item
from migrate.run.workspace import Workspace


def other_files(tree: Tree, paths: Sequence[Path], exclude: Sequence[str], rules: Iterable[Rule]) -> list[str]:
    """Those that were named, or lie in a folder that was, and that one of the rules reads."""
    ending = "|".join(rule.files for rule in rules if isinstance(rule, FileRule)) or FileRule.files
    names = {name for path in paths for name in discover_others(tree.root, path.resolve(), exclude, ending)}
    return sorted(name for name in names if tree.has(name))


@dataclass(frozen=True)
class FileWork:
    """What those rules are to read."""

    tree: Tree
    names: Sequence[str]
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
        self._read: dict[str, PlainText] = {}
        self._unread: list[tuple[str, Remark]] = []
        sources = {path: plan.text(path) for path in plan.project.numbers}
        self._texts = {path: sources[path] for path in workspace.editable}
        for name in (name for name in work.names if name not in sources and name not in workspace.unreadable):
            try:
                self._read[name] = decode(work.tree.read(name))
                self._texts[name] = self._read[name].text
            except (OSError, UnicodeError) as error:
                self._unread.append(("unreadable", Remark("todo", f"Not examined: {error}.", name, 0)))
        originals = {path: plan.project.text(path) for path in sources}
        whole = not workspace.unreadable and not any("vendored" in why for why in workspace.skipped.values())
        edited = releases_needed(plan.applied, work.rules, sources)
        moved = work.migrated or bool(plan.applied) or holds_back(self._texts, work.target)
        self._port = PortedCode(work.target, originals, sources, work.installed, edited, whole, moved)

    @cached_property
    def _remarks(self) -> list[tuple[str, Remark]]:
        found = remarks_on(dict(sorted(self._texts.items())), self._work.rules, self._port)
        return [self._allowed(rule, remark) for rule, remark in found] + self._unread

    def _allowed(self, rule: str, remark: Remark) -> tuple[str, Remark]:
        if remark.splices and remark.path not in self._texts and self._work.tree.has(remark.path):
            message = f"{remark.message} But this file is there already, and is not among those to migrate."
            return rule, Remark("todo", message, remark.path, 0)
        declined = remark.splices and rule in self._work.declined
        return rule, remark._replace(status="todo", splices=()) if declined else remark

    def _splices(self, rules: Collection[str] | None = None) -> dict[str, list[Splice]]:
        found: dict[str, list[Splice]] = defaultdict(list)
        for rule, remark in self._remarks:
            if remark.splices and (rules is None or rule in rules):
                found[remark.path] += remark.splices
        return found

    @cached_property
    def _all_splices(self) -> dict[str, list[Splice]]:
        return dict(self._splices())

    @cached_property
    def texts(self) -> dict[str, str]:
        """Of the files that change."""
        return {path: spliced(self._texts.get(path, ""), each) for path, each in self._all_splices.items()}

    @cached_property
    def changes(self) -> dict[str, FileChange]:
        return {path: self._change(path, text) for path, text in sorted(self.texts.items())}

    def overlay(self, rules: Collection[str]) -> dict[str, bytes]:
        """With the edits of these rules alone. Sources are left out, since other groups may change them too."""
        chosen = {path: each for path, each in self._splices(rules).items() if path not in self._workspace.sources}
        return {
            path: self._change(path, spliced(self._texts.get(path, ""), each)).after for path, each in chosen.items()
        }

    def _change(self, path: str, text: str) -> FileChange:
        if source := self._workspace.sources.get(path):
            return FileChange(source.data, source.document.encode(text), self._plan.original(path), text)
        if read := self._read.get(path):
            return FileChange(read.encode(read.text), read.encode(text), _shown(read.text), _shown(text))
        return FileChange(None, text.encode(), "", text)

    def line_in_port(self, path: str, line: int) -> int:
        """Where a line of the text that these rules read ends up."""
        if not (splices := self._all_splices.get(path)):
            return line
        text = self._texts.get(path, "")
        start = File(path, text).line_starts[:line][-1]
        above = spliced(text[:start], [each for each in splices if each.start < start])
        return len(File(path, above).line_starts)

    @cached_property
    def items(self) -> list[Item]:
        return list(self._items())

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
