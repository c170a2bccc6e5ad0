"""A plan, in terms of the project's files: new bytes, and findings with their places."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache

from fixers.edits.model import Edit
from fixers.edits.render import Rendered
from fixers.engine.plan import Plan
from fixers.findings import Finding, Status
from fixers.syntax.lexing import LINE_BREAK
from migrate.project.record.storage import Entry
from migrate.project.sources.notebook import Notebook
from migrate.project.tree import Overlay
from migrate.run.other_files import FileWork, OtherFiles
from migrate.run.result import FileChange, Item
from migrate.run.workspace import Workspace
from migrate.verify.request import Change, Rewrite


class Port:
    def __init__(self, plan: Plan, workspace: Workspace, ports: Mapping[str, Entry], work: FileWork) -> None:
        """`ports` are the files whose originals the plan did not see, with what the record says of each."""
        self.plan, self.workspace, self.ports, self._work = plan, workspace, ports, work
        self._rendered = plan.rendered
        self._lines, self._by_origin = lru_cache(4)(self._split), lru_cache(4)(self._invert)

    def only(self, groups: Iterable[int]) -> "Port":
        """The port with just these edits. The others become to-dos."""
        return self.with_plan(self.plan.only(groups))

    def with_plan(self, plan: Plan) -> "Port":
        return Port(plan, self.workspace, self.ports, self._work)

    def declining(self, rules: Collection[str]) -> "Port":
        """The port without the edits of these rules for whole files."""
        return Port(self.plan, self.workspace, self.ports, replace(self._work, declined=rules))

    @cached_property
    def others(self) -> OtherFiles:
        """What the rules for whole files make of the plan. It belongs to none of its groups."""
        return OtherFiles(self._work, self.plan, self.workspace)

    def text(self, path: str) -> str:
        return self.others.texts[path] if path in self.others.texts else self.plan.text(path)

    def _encoded(self, rendered: Mapping[str, Rendered]) -> dict[str, bytes]:
        return {path: self.workspace.sources[path].document.encode(made.text) for path, made in rendered.items()}

    @cached_property
    def changes(self) -> dict[str, FileChange]:
        found = {
            path: FileChange(self.workspace.sources[path].data, data, self.plan.original(path), self.text(path))
            for path, data in self._encoded(self._rendered).items()
        } | self.others.changes
        return {path: change for path, change in found.items() if change.before != change.after}

    def overlay(self, groups: Iterable[int] | None = None) -> dict[str, bytes]:
        """The new content of each file that these groups of edits change; by default, all."""
        if groups is None:
            return {path: change.after for path, change in self.changes.items()}
        return self._encoded(self.plan.render(groups))

    def migration(self, beneath: Overlay) -> Rewrite:
        changes = [self._change(index, finding) for index, finding in enumerate(self.plan.findings)]
        statuses = [finding.status for finding in self.plan.findings]
        edits, todos = ([c for c, status in zip(changes, statuses) if status == wanted] for wanted in ("fixed", "todo"))
        others = {path: it.after for path, it in self.others.changes.items() if path not in self.workspace.sources}
        return Rewrite(edits, todos, lambda groups: {**beneath, **self.overlay(groups), **others})

    def _change(self, index: int, finding: Finding) -> Change:
        spans = [(edit.path, edit.span) for edit in finding.edits if isinstance(edit, Edit)]
        lines: dict[str, list[int]] = {}
        for path, (start, end) in spans if finding.status == "fixed" else [(finding.path, finding.span)]:
            first, last = self.plan.line_of(path, start), self.plan.line_of(path, end)
            lines.setdefault(path, []).extend(self._port_lines(path, first, last))
        return Change(
            index, finding.rule, finding.path, finding.line, {path: each for path, each in lines.items() if each}
        )

    def _port_lines(self, path: str, first: int, last: int) -> list[int]:
        if path not in self._rendered:
            return list(range(first, last + 1))
        return sorted(line for origin in range(first, last + 1) for line in self._by_origin(path).get(origin, ()))

    def _invert(self, path: str) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for line, origin in enumerate(self._rendered[path].origins, 1):
            found.setdefault(origin, []).append(line)
        return found

    @cached_property
    def items(self) -> list[Item]:
        found = [self._item(index, finding) for index, finding in enumerate(self.plan.findings)]
        stated = {(item.path, item.rule, item.code) for item in found}
        found += (item for item in self.still_open if (item.path, item.rule, item.code) not in stated)
        found += self._not_python(found) + [
            item for item in self.others.items if item.status != "fixed" or item.path in self.changes
        ]
        return sorted(found, key=lambda item: (item.path, item.cell or 0, item.line))

    def _item(self, index: int, finding: Finding) -> Item:
        line = port_line = finding.line
        if made := self._rendered.get(finding.path):
            same = self._port_lines(finding.path, line, line)
            port_line = same[-1] if same else max(sum(origin < line for origin in made.origins), 1)
        port_line = self.others.line_in_port(finding.path, port_line)
        unsafe = finding.status == "todo" and bool(finding.edits)
        return self._placed(finding.rule, finding.status, finding.message, finding.path, line, port_line, unsafe, index)

    def _placed(
        self,
        rule: str,
        status: Status,
        message: str,
        path: str,
        line: int,
        port_line: int,
        unsafe: bool = False,
        group: int | None = None,
    ) -> Item:
        lines = self._lines(path)
        cell, within = self.workspace.sources[path].document.locate(line)
        code = lines[min(port_line, len(lines)) - 1].strip()
        return Item(rule, status, message, path, within, within if cell else port_line, cell, code, unsafe, group, line)

    def _split(self, path: str) -> list[str]:
        return LINE_BREAK.split(self.text(path))

    @cached_property
    def still_open(self) -> list[Item]:
        """The to-dos of earlier runs whose lines have not changed."""
        return list(self._recorded_todos())

    def _recorded_todos(self) -> Iterator[Item]:
        for path in sorted(self.ports.keys() & self.workspace.editable):
            code = [line.strip() for line in self._lines(path)]
            for todo in dict.fromkeys(self.ports[path].todos):
                if todo.code in code:
                    line = code.index(todo.code) + 1
                    yield self._placed(todo.rule, "todo", todo.message, path, line, line)

    def _not_python(self, found: Iterable[Item]) -> list[Item]:
        """Files and cells that could not be read, and ports that today's Python still refuses."""
        workspace = self.workspace
        faults = [(path, None, error) for path, error in workspace.unreadable.items()]
        for path in workspace.editable:
            if isinstance(notebook := workspace.sources[path].document, Notebook):
                faults += [(path, cell, error) for cell, error in notebook.unparsed]  # type: ignore[misc]
        items = [
            Item("unreadable", "todo", f"Not examined: {error.cause}.", path, error.line, error.line, cell)
            for path, cell, error in faults
        ]
        flagged = {(item.path, item.port_line) for item in found if item.status == "todo"}
        for path in sorted(workspace.editable):
            error = self.plan.fault(path)
            if (
                error
                and (path, error.line) not in flagged
                and "__future__" not in error.cause * path.endswith(".ipynb")
            ):
                message = f"This Python cannot compile the line: {error.cause}."
                items.append(self._placed("does-not-compile", "todo", message, path, error.line, error.line))
        return items
