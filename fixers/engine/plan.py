"""Findings whose edits fit together, and the text that any subset of them gives."""

import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from fixers.edits.imports import Imports, Place, Readers
from fixers.edits.model import DropImport, Edit, NeededImport
from fixers.edits.nesting import clash, drops, overlapping
from fixers.edits.render import Rendered, render
from fixers.findings import Finding
from fixers.linking.summary import Project
from fixers.syntax import SourceError, parse
from fixers.syntax import nodes as n
from fixers.syntax.base import File
from fixers.syntax.newer import without_newer_syntax


class Plan:
    """A group of edits is named by its finding's index in `findings`."""

    def __init__(self, findings: Sequence[Finding], project: Project, readers: Readers) -> None:
        self.findings, self.project, self.readers = findings, project, readers
        self.faults: dict[str, SourceError | None] = {}
        """What `fault` has found so far."""
        self._files: dict[str, File] = {}

    def with_findings(self, findings: Sequence[Finding]) -> "Plan":
        return Plan(findings, self.project, self.readers)

    @property
    def fixed(self) -> list[int]:
        return [index for index, finding in enumerate(self.findings) if finding.status == "fixed"]

    @property
    def applied(self) -> list[Finding]:
        """The findings whose edits the port has."""
        return [self.findings[index] for index in self.fixed]

    def only(self, groups: Iterable[int]) -> "Plan":
        """With just these groups `fixed`, be they to-dos with a likely edit. The other edits become to-dos."""
        chosen = set(groups)
        findings = [
            finding._replace(status="fixed" if index in chosen else "todo") if finding.edits else finding
            for index, finding in enumerate(self.findings)
        ]
        return self.with_findings(findings)

    def original(self, path: str) -> str:
        return self.project.text(path)

    def line_of(self, path: str, offset: int) -> int:
        """The line of the original in which an edit's offset lies."""
        if path not in self._files:
            self._files[path] = File(path, self.project.text(path))
        return self._files[path].line_of(offset)

    @cached_property
    def rendered(self) -> dict[str, Rendered]:
        """The files that all `fixed` groups change."""
        return self.render(self.fixed)

    def text(self, path: str) -> str:
        return self.rendered[path].text if path in self.rendered else self.original(path)

    def fault(self, path: str) -> SourceError | None:
        """Why today's Python refuses the port of this file, if it does. The original may be for a newer one."""
        if path not in self.faults:
            error = compile_error(self.text(path))
            if error and compile_error(self.original(path)):
                error = compile_error(without_newer_syntax(self.text(path)))
            self.faults[path] = error
        return self.faults[path]

    def render(self, groups: Iterable[int]) -> dict[str, Rendered]:
        """The files that these groups change, with imports added and pruned."""
        edits: dict[str, list[Edit]] = defaultdict(list)
        dropped: dict[str, list[DropImport]] = defaultdict(list)
        for index in groups:
            for change in self.findings[index].edits:
                edits[change.path] += [change] if isinstance(change, Edit) else []
                dropped[change.path] += [change] if isinstance(change, DropImport) else []
        drafts = {path: render(self.original(path), each) for path, each in edits.items()}
        survivors = _Survivors(drafts)
        for path in edits:  # a first round, since one file may import a name only to hand it to another
            survivors.gone.update((path, alias.start) for alias in self._imports(path, drafts, dropped, survivors)[1])
        result = {}
        for path, draft in drafts.items():
            needed: dict[NeededImport, int] = {}
            for edit in sorted(draft.applied, key=lambda edit: -edit.span[0]):
                needed.update(dict.fromkeys(edit.code.imports, edit.span[0]))
            imports, unused = self._imports(path, drafts, dropped, survivors)
            more = imports.edits(unused, needed)
            result[path] = render(self.original(path), [*edits[path], *more]) if more else draft
        return {path: made for path, made in sorted(result.items()) if made.text != self.original(path)}

    def _imports(
        self,
        path: str,
        drafts: Mapping[str, Rendered],
        dropped: Mapping[str, list[DropImport]],
        survivors: "_Survivors",
    ) -> tuple[Imports, list[n.Alias]]:
        self.project.trim()
        imports = Imports(self.project.module(self.project.numbers[path]), self.readers)
        used = {name for edit in drafts[path].applied for name in edit.code.names}
        return imports, imports.unused(survivors, used, dropped[path])


class _Survivors:
    """Whether the text at a place is still there."""

    def __init__(self, drafts: Mapping[str, Rendered]) -> None:
        self._copied = {path: sorted(draft.copied) for path, draft in drafts.items()}
        self.gone: set[Place] = set()

    def __call__(self, place: Place) -> bool:
        path, offset = place
        if path not in self._copied:
            return True
        spans = self._copied[path]
        at = bisect_right(spans, offset, key=lambda span: span[0])
        return place not in self.gone and any(offset < end for _, end in spans[max(at - 4, 0) : at])


def settle(findings: Iterable[Finding], project: Project, readers: Readers, order: Mapping[str, int]) -> Plan:
    """Drop what is said twice or made needless, and turn edits that clash or break the syntax into to-dos."""
    distinct = {(f.rule, f.status, f.edits or (f.path, f.line, f.message)): f for f in reversed(list(findings))}
    settled = sorted(distinct.values(), key=lambda finding: (finding.path, finding.span[0], finding.rule))
    _resolve_clashes(settled, order)
    return _checked(Plan(_without_needless(settled), project, readers))


def _edits_by_path(findings: Sequence[Finding]) -> dict[str, dict[Edit, list[int]]]:
    found: dict[str, dict[Edit, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, finding in enumerate(findings):
        for edit in finding.edits if finding.status == "fixed" else ():
            if isinstance(edit, Edit):
                found[edit.path][edit].append(index)
    return found


def _by_hand(finding: Finding, reason: str) -> Finding:
    return finding._replace(status="todo", edits=(), message=f"{finding.message} This must be done by hand: {reason}.")


def _resolve_clashes(findings: list[Finding], order: Mapping[str, int]) -> None:
    for owners in _edits_by_path(findings).values():
        for outer, inner in overlapping(owners):
            if clash(outer, inner) and owners[outer] != owners[inner]:
                sides = [[i for i in owners[edit] if findings[i].status == "fixed"] for edit in (outer, inner)]
                if all(sides):
                    winners, losers = sorted(sides, key=lambda side: order.get(findings[side[0]].rule, 5))
                    for loser in set(losers) - set(winners):
                        findings[loser] = _by_hand(
                            findings[loser], f"it overlaps the edit of {findings[winners[0]].rule}"
                        )


def _without_needless(findings: Sequence[Finding]) -> list[Finding]:
    """Leave out findings about code that other edits remove."""
    by_path = _edits_by_path(findings)
    swallowed = {
        inner
        for owners in by_path.values()
        for outer, inner in overlapping(owners)
        if drops(outer, inner.span) and owners[outer] != owners[inner]
    }
    removals = {path: [edit for edit in owners if edit.discards] for path, owners in by_path.items()}

    def needless(finding: Finding) -> bool:
        if finding.status == "fixed" and all(isinstance(edit, Edit) for edit in finding.edits):
            return all(edit in swallowed for edit in finding.edits)
        others = (edit for edit in removals.get(finding.path, ()) if edit not in finding.edits)
        return any(drops(edit, finding.span) and edit.subject != finding.span for edit in others)

    return [finding for finding in findings if not needless(finding)]


def compile_error(text: str) -> SourceError | None:
    """Why today's Python refuses the text, if it does."""
    readable = text.removeprefix("\ufeff").encode("utf-8", "replace").decode()
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(readable, "<port>", "exec", flags=0x2000, dont_inherit=True)  # allows a notebook's top-level await
        except SyntaxError as error:
            return SourceError(error.msg, error.lineno or 1)
        except (ValueError, RecursionError, MemoryError) as error:
            return SourceError(str(error), 1)
    return None


def _broken(original: str, port: str) -> bool:
    """Whether edits spoilt a text. An original that today's Python refuses is judged by our own grammar."""
    if compile_error(port) is None:
        return False
    try:
        parse(port)
    except SourceError:
        return True
    return compile_error(original) is None


def _checked(plan: Plan) -> Plan:
    findings = list(plan.findings)
    for path, made in plan.rendered.items():
        if plan.fault(path) and _broken(plan.original(path), made.text):
            for index in _culprits(plan, path):
                findings[index] = _by_hand(findings[index], "the edit would not have been valid Python")
    return plan if findings == plan.findings else plan.with_findings(findings)


def _culprits(plan: Plan, path: str) -> Collection[int]:
    good: list[int] = []
    bad: list[int] = []
    for index in plan.fixed:
        if any(edit.path == path for edit in plan.findings[index].edits):
            made = plan.render([*good, index]).get(path)
            (bad if made and _broken(plan.original(path), made.text) else good).append(index)
    return bad
