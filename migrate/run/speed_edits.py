"""Keep an edit of the `speed` family only if the port computes the same with it, and is not slower.

Each rule's edits are tried on top of what was kept so far, with both sides on the port's interpreter.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fixers.engine.catalogue import catalogue
from fixers.engine.plan import Plan
from fixers.findings import Finding
from fixers.releases.era import CURRENT_PYTHON, Era
from migrate.progress import Progress
from migrate.project.settings import Settings
from migrate.project.tree import Tree
from migrate.run.port import Port
from migrate.verify import verify
from migrate.verify.request import Request, Rewrite
from migrate.verify.speed.figures import Speed
from migrate.verify.verification import Verification

FAMILY = "speed"
MOST_TRIALS = 16


def vet_speed_edits(port: Port, original: Tree, settings: Settings, progress: Progress) -> Plan:
    """The plan in which each speed edit is either made, or is a note that says why not."""
    findings = list(port.plan.findings)
    by_rule = defaultdict(list)
    for index, finding in enumerate(findings):
        if finding.edits and getattr(catalogue().get(finding.rule), "family", None) == FAMILY:
            by_rule[finding.rule].append(index)
    waiting = list(by_rule.values())
    candidates = {index for groups in waiting for index in groups}
    kept = [index for index in port.plan.fixed if index not in candidates]
    for _ in range(MOST_TRIALS):
        if not waiting:
            break
        groups = waiting.pop(0)
        progress(f"trying the speed edits of {findings[groups[0]].rule}")
        found = verify(_request(port, kept, groups, original, settings), progress)
        if (fault := _fault(found)) and found.verdict != "inconclusive" and len(groups) > 1:
            waiting += _split(groups, found)
            continue
        never = {change.id for change in found.edits_never_run}
        for index in groups:
            reason = "the command never ran it" if index in never and found.verdict != "differs" else fault
            findings[index] = _left_out(findings[index], reason) if reason else _made(findings[index], found)
            kept += [] if reason else [index]
    for index in (index for groups in waiting for index in groups):
        findings[index] = _left_out(findings[index], "there were too many edits to try")
    return port.plan.with_findings(findings)


def _request(port: Port, kept: Sequence[int], groups: Sequence[int], original: Tree, settings: Settings) -> Request:
    whole = port.only([*kept, *groups]).migration(original.overlay)
    edits = [change for change in whole.edits if change.id in groups]
    migration = Rewrite(edits, (), lambda chosen: whole.render(chosen.union(kept)))
    before, after = (Tree(original.root, migration.render(frozenset(chosen))) for chosen in ((), groups))
    request = Request(before, after, Era(settings.to, CURRENT_PYTHON), settings.verify, migration)
    options = replace(settings.verify, legacy_python=settings.verify.python or sys.executable, legacy_env=False)
    return request._replace(
        options=replace(options, seeds=options.seeds or 1, trace_lines=False, require_coverage=None)
    )


def _fault(found: Verification) -> str | None:
    if found.verdict != "equivalent":
        what = "the results changed" if found.verdict == "differs" else "it could not be verified"
        return f"{what} ({found.reason.rstrip('.')})"
    if isinstance(found.speed, Speed) and found.speed.overall.verdict == "slower":
        return f"it was slower, {found.speed.overall}"
    return None


def _split(groups: list[int], found: Verification) -> list[list[int]]:
    if found.culprit and (culprit := found.culprit.change.id) in groups:
        return [[index for index in groups if index != culprit], [culprit]]
    return [groups[: len(groups) // 2], groups[len(groups) // 2 :]]


def _made(finding: Finding, found: Verification) -> Finding:
    timed = f"{found.speed.overall} with this rule's edits" if isinstance(found.speed, Speed) else "not timed"
    return finding._replace(status="fixed", message=f"{finding.message} Verified; {timed}.")


def _left_out(finding: Finding, reason: str) -> Finding:
    return finding._replace(status="note", edits=(), message=f"{finding.message} Left out: {reason}.")
