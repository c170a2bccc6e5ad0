"""Go on with a migration that an earlier run began, so that the two give what one run would.

The rules see the originals of the files that were migrated before. The edits that those files already have are then
taken out of the plan.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from fixers.edits.render import Rendered
from fixers.engine.plan import Plan
from fixers.findings import Finding
from fixers.syntax.lexing import LINE_BREAK
from migrate.project.eras import is_whole
from migrate.project.record.history import History, is_within
from migrate.project.record.originals import recover
from migrate.project.record.storage import Entry
from migrate.project.settings import Settings
from migrate.run.workspace import Workspace


def originals_to_read(
    workspace: Workspace, history: History, settings: Settings, rules: Collection[str]
) -> dict[str, bytes]:
    """Of the ports, if this run has something to add to them or around them."""
    ports = {path: entry for path, entry in history.ports.items() if path in workspace.editable}
    left = [
        path
        for each in history.passes
        if any(entry.todos and ports.get(entry.path) is entry for entry in each.entries)
        for path in each.left
    ]
    if not (
        workspace.editable - ports.keys() - history.later
        or any(is_within(path, each) for path in workspace.editable for each in left)
        or any(_knows_more(entry, settings) for entry in ports.values())
    ):
        return {}
    usable = {
        path: entry
        for path, entry in history.ports.items()
        if entry.original and path not in history.edited and entry.to == settings.to and entry.rules <= set(rules)
    }
    wanted = {entry.path: entry.original.fingerprint for entry in usable.values() if entry.original and entry.changed}
    found = recover(workspace.root, wanted) if wanted else {}
    unchanged = {path: workspace.sources[path].data for path, entry in usable.items() if not entry.changed}
    return unchanged | {path: found[entry.path] for path, entry in usable.items() if entry.path in found}


def _knows_more(entry: Entry, settings: Settings) -> bool:
    """Whether the options settle what that run had to guess, or ask for edits that it left."""
    oldest, newest = entry.written_for.torch, entry.at_most or entry.written_for.torch
    torch = settings.from_torch and oldest < newest and oldest <= settings.from_torch <= newest
    python = settings.from_python and "python" not in entry.stated and entry.todos
    return bool(torch or python or (settings.unsafe and entry.todos) or not is_whole(entry, settings))


class Resumed(Plan):
    """Its texts and lines are those on disk, though its edits are anchored on the originals."""

    def __init__(
        self,
        findings: Sequence[Finding],
        whole: Plan,
        made: Sequence[Finding],
        on_disk: Mapping[str, str],
        frozen: Collection[str],
    ) -> None:
        super().__init__(findings, whole.project, whole.readers)
        self._whole, self._made, self._on_disk = whole, made, on_disk
        self.frozen = frozen
        """The ports that hold what the rules do not reproduce: a user's edit, or a watched run's."""

    def with_findings(self, findings: Sequence[Finding]) -> Plan:
        return Resumed(findings, self._whole, self._made, self._on_disk, self.frozen)

    @property
    def applied(self) -> list[Finding]:
        return [*self._made, *super().applied]

    def original(self, path: str) -> str:
        return self._on_disk[path] if path in self._on_disk else super().original(path)

    def line_of(self, path: str, offset: int) -> int:
        line = self._whole.line_of(path, offset)
        return _lines_in(self._on_disk[path], self._whole.original(path))[line - 1] if path in self._on_disk else line

    def render(self, groups: Iterable[int]) -> dict[str, Rendered]:
        rendered = _render(self._whole, [*self._made, *(self.findings[index] for index in groups)])
        for path in self._on_disk:
            text = rendered.pop(path).text if path in rendered else self._whole.original(path)
            if path not in self.frozen and text != self._on_disk[path]:
                rendered[path] = Rendered(text, _lines_in(self._on_disk[path], text))
        return dict(sorted(rendered.items()))


def resume(whole: Plan, on_disk: Mapping[str, str], ports: Mapping[str, Entry]) -> Resumed:
    """`whole` is the plan of one run over all the originals. `on_disk` has the ports that stand in their places."""
    there = _edits_on_disk(whole, on_disk)
    made = [_part(whole.findings[index], on_disk, True) for index in sorted(there)]
    again = {path: each.text for path, each in _render(whole, made).items()}
    frozen = {
        path
        for path, text in on_disk.items()
        if not ports[path].repeatable
        and _without_imports(text) != _without_imports(again.get(path, whole.original(path)))
    }
    findings = []
    for index, finding in enumerate(whole.findings):
        if index in there:
            rest = _part(finding, on_disk, False)
            findings += [rest] if rest.edits and finding.status == "fixed" else []
        elif finding.path in on_disk and any(
            todo[2:] == (finding.rule, finding.message) for todo in ports[finding.path].todos
        ):
            findings.append(finding._replace(status="todo"))  # it was offered, and declined
        elif stuck := sorted(frozen.intersection([finding.path, *(edit.path for edit in finding.edits)])):
            if finding.path not in frozen or finding.status == "fixed" and _is_as_it_was(whole, finding, on_disk):
                why = f"An earlier run migrated {', '.join(stuck)}. Edit it by hand, or undo that run and start anew."
                findings.append(
                    finding._replace(status="todo", edits=(), message=f"{finding.message} {why}")
                    if finding.edits
                    else finding
                )
        else:
            findings.append(finding)
    plan = Resumed(findings, whole, made, on_disk, frozen)
    plan.findings = [
        each._replace(line=plan.line_of(each.path, each.span[0])) if each.path in on_disk else each for each in findings
    ]
    return plan


def _edits_on_disk(whole: Plan, on_disk: Mapping[str, str]) -> set[int]:
    """The groups that bring the originals nearest to the ports, word for word."""
    paths = [{edit.path for edit in finding.edits} & on_disk.keys() for finding in whole.findings]
    there = {index for index in whole.fixed if paths[index]}
    for path, text in on_disk.items():
        own = [index for index, touched in enumerate(paths) if path in touched]
        nearest = _distance(whole, [index for index in own if index in there], path, text)
        for index in own * 2:  # twice, since edits that share an import hide each other
            if nearest:
                distance = _distance(whole, [each for each in own if (each in there) != (each == index)], path, text)
                if distance < nearest:
                    there, nearest = there ^ {index}, distance
    return there


def _distance(whole: Plan, groups: Iterable[int], path: str, text: str) -> int:
    made = _render(whole, [_part(whole.findings[index], [path], True) for index in groups]).get(path)
    ours, theirs = (
        Counter(re.findall(r"\w+|\S", each)) for each in (made.text if made else whole.original(path), text)
    )
    return (ours - theirs).total() + (theirs - ours).total()


def _without_imports(text: str) -> list[str]:
    """Which imports are needed depends on how far the other files had come."""
    return re.sub(r"(?m)^[ \t]*(?:from \S+ )?import (?:\([^)]*\)|.*)", "", text).split()


def _part(finding: Finding, paths: Collection[str], inside: bool) -> Finding:
    return finding._replace(edits=tuple(edit for edit in finding.edits if (edit.path in paths) == inside))


def _render(whole: Plan, findings: Sequence[Finding]) -> dict[str, Rendered]:
    return whole.with_findings(findings).render(range(len(findings)))


def _is_as_it_was(whole: Plan, finding: Finding, on_disk: Mapping[str, str]) -> bool:
    return LINE_BREAK.split(whole.original(finding.path))[finding.line - 1] in LINE_BREAK.split(on_disk[finding.path])


@lru_cache(8)
def _lines_in(target: str, text: str) -> list[int]:
    """For each line of the text, the line of the target that corresponds to it."""
    lines, theirs = LINE_BREAK.split(text), LINE_BREAK.split(target)
    return [
        min(first + min(step, max(end - first - 1, 0)) + 1, len(theirs))
        for _, start, stop, first, end in SequenceMatcher(None, lines, theirs, autojunk=False).get_opcodes()
        for step in range(stop - start)
    ]
