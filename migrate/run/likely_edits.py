"""Where a port differs at a to-do, try its likely edit, and keep that only if the port then verifies.

An edit that moves the difference further on is held while the next one is tried, since a port may have several faults.
"""

from collections.abc import Callable, Collection

from fixers.engine.catalogue import catalogue
from fixers.engine.plan import Plan
from fixers.findings import Finding
from migrate.progress import Progress
from migrate.run.port import Port
from migrate.verify.verification import Verification

MOST_TRIALS = 6


def candidates(plan: Plan) -> list[int]:
    """Edits for speed are no cure for a difference, and have trials of their own."""
    speed = {name for name, rule in catalogue().items() if rule.family == "speed"}
    return [
        i for i, each in enumerate(plan.findings) if each.status == "todo" and each.edits and each.rule not in speed
    ]


def try_likely_edits(
    port: Port, found: Verification, verify: Callable[[Port], Verification], era_is_sure: bool, progress: Progress
) -> Plan | None:
    """The plan with the edits that cured the difference, if any did. `found` is the verification of `port`."""
    held: list[int] = []
    tried: set[int] = set()
    current = port
    while found.verdict == "differs" and len(tried) < MOST_TRIALS:
        index = _suspect(current, found, tried, era_is_sure)
        if index is None:
            break
        tried.add(index)
        finding = port.plan.findings[index]
        progress(f"trying the likely edit of {finding.rule} at {finding.path}:{finding.line}")
        trial = port.only([*port.plan.fixed, *held, index])
        outcome = verify(trial)
        if index not in {change.id for change in outcome.edits_never_run} and _is_better(outcome, found):
            held.append(index)
            current, found = trial, outcome
    if not held or found.verdict != "equivalent":
        return None
    findings = [_kept(finding) if index in held else finding for index, finding in enumerate(port.plan.findings)]
    return port.plan.with_findings(findings)


def _suspect(port: Port, found: Verification, tried: Collection[int], era_is_sure: bool) -> int | None:
    """The to-do that the verifier blames, or else the nearest one to the first difference."""
    difference = found.first_difference
    crashed = difference is not None and difference.kind == "failure"
    # A reference that emulates a guessed era would confirm every edit that rests on the same guess.
    open_ = [
        index
        for index in candidates(port.plan)
        if index not in tried and (era_is_sure or crashed or not port.plan.findings[index].rests_on_guessed_era)
    ]
    if found.culprit and found.culprit.change.id in open_:
        return found.culprit.change.id
    if difference is None or difference.line is None:
        return None
    line = difference.line
    near = [item for item in port.items if item.group in open_ and item.path == difference.path]
    return min(near, key=lambda item: abs(item.port_line - line)).group if near else None


def _is_better(outcome: Verification, before: Verification) -> bool:
    if outcome.verdict != "differs":
        return outcome.verdict == "equivalent"
    new, old = outcome.first_difference, before.first_difference
    moved = new is not None and old is not None and (new.kind, new.path, new.line) != (old.kind, old.path, old.line)
    return moved and outcome.steps >= before.steps


def _kept(finding: Finding) -> Finding:
    message = f"{finding.message} The likely edit was tried: the port differed without it, and verifies with it."
    return finding._replace(status="fixed", message=message)
