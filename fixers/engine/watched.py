"""What a watched run may change in the findings: it can add some and settle doubts, and can drop none unexplained."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from fixers.edits.model import Edit
from fixers.edits.nesting import drops
from fixers.engine.plan import Plan, settle
from fixers.findings import Finding
from fixers.rule import Rule
from fixers.syntax.base import Span

_SETTLED = "The watched run gave no reason for this doubt, though other inputs might:"


def reconciled(unwatched: Plan, watched: Plan, rules: Sequence[Rule]) -> Plan:
    """One run is one path, so an edit that was right for every path stays. A doubt that went becomes a note."""
    by_path: dict[str, list[Finding]] = defaultdict(list)
    for finding in watched.findings:
        for path in {place[0] for place in _places(finding)}:
            by_path[path].append(finding)
    lost = [it for it in unwatched.findings if it.status != "note" and not _has_successor(it, by_path)]
    if not lost:
        return watched
    order, precautions = {it.name: it.run_order for it in rules}, {it.name for it in rules if it.precaution}
    back = [
        it
        if it.status == "fixed" and it.rule not in precautions
        else it._replace(status="note", message=f"{_SETTLED} {it.message}", edits=())
        for it in lost
    ]
    return settle([*watched.findings, *back], watched.project, watched.readers, order)


def _places(finding: Finding) -> Iterator[tuple[str, Span]]:
    yield finding.path, finding.span
    yield from ((edit.path, edit.span) for edit in finding.edits if isinstance(edit, Edit))


def _has_successor(old: Finding, by_path: Mapping[str, Sequence[Finding]]) -> bool:
    """The same rule still speaks of that code, another has taken over the very place, or the code is gone."""
    return any(
        new.rule == old.rule
        and start <= other[1]
        and other[0] <= end
        or new.status != "note"
        and (other == (start, end) or _removes(new, path, (start, end)))
        for path, (start, end) in _places(old)
        for new in by_path.get(path, ())
        for where, other in _places(new)
        if where == path
    )


def _removes(finding: Finding, path: str, span: Span) -> bool:
    edits = (edit for edit in finding.edits if isinstance(edit, Edit) and edit.path == path)
    return finding.status == "fixed" and any(drops(edit, span) for edit in edits)
