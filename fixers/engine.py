"""Run the rules over a project, and settle what they propose into a plan."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fixers.analysis.dating import Dating
from fixers.analysis.facts import Facts, analyse
from fixers.analysis.summary import Project
from fixers.analysis.version_tests import skipped_by_era
from fixers.context import SHOWN, Context
from fixers.dispatch import Dispatcher
from fixers.edits.model import CannotEdit, Edit
from fixers.era import NEWEST_TORCH, Version, show_version
from fixers.findings import Finding, Proposal, todo
from fixers.observation import Observations
from fixers.plan import Plan, settle
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_IGNORE = re.compile(r"#\s*torch-migrate:\s*ignore(-file)?(?:\[([^\]]*)\])?")


@dataclass(frozen=True)
class Job:
    project: Project
    datings: Mapping[str, Dating]
    """For every file of the project."""
    rules: Sequence[Rule]
    editable: Collection[str]
    """The other files are only read."""
    done: Mapping[str, Collection[str]] = field(default_factory=dict)
    """By path: the rules that must not run there again."""
    target: Version = NEWEST_TORCH
    unsafe: bool = False
    seen: Observations | None = None


def migrate(job: Job) -> Plan:
    dispatcher = Dispatcher(job.rules)
    facts = analyse(job.project, job.datings, job.seen, dispatcher.names)
    findings = [_unanalysed(facts, site, error) for site, error in facts.failures.items()]
    findings = [finding for finding in findings if finding.path in job.editable]
    memo: dict[Hashable, Any] = {}
    for path, number in job.project.numbers.items():
        if path in job.editable:
            context, done = Context(facts, job.datings, path, job.target, memo), job.done.get(path, ())
            for node, rule in dispatcher.anchors(job.project.file(number), facts):
                if rule.name not in done:
                    findings += _consult(rule, node, context, job)
            job.project.trim()
    if clues := memo.get(SHOWN):
        return migrate(replace(job, datings={path: each.narrowed(clues) for path, each in job.datings.items()}))
    return settle(findings, facts, {rule.name: rule.run_order for rule in job.rules})


def _unanalysed(facts: Facts, site: int, error: str) -> Finding:
    node = facts.project.node(site)
    message = f"The analysis failed here ({error}), so this code was examined only in part. Please report it."
    return Finding("internal-error", "todo", message, node.file.path, node.line, (node.start, node.start))


def _consult(rule: Rule, node: Node, context: Context, job: Job) -> Iterator[Finding]:
    context.doubt, context.asked_era = None, False
    try:
        if (rule.only_before and not context.before(rule.only_before)) or not rule.match(node):
            return
        outcome = rule.transform(node, context)
        proposals = [outcome] if isinstance(outcome, Proposal) else list(outcome or ())
    except CannotEdit as reason:
        proposals = [todo(f"{rule.summary} This must be done by hand: {reason}.")]
    except Exception as error:  # a failing rule costs only its own edit
        proposals = [todo(f"The rule failed here ({type(error).__name__}: {error}). Please report it.")]
    if proposals and context.asked_era and skipped_by_era(node, context.dating.era.torch, context.facts):
        return
    for proposal in proposals:
        at = proposal.at or node
        if not _ignored(rule, at) and at.file.path in job.editable:
            yield _finding(rule, proposal, at, context.doubt, job)


def _finding(rule: Rule, proposal: Proposal, at: Node, doubt: Version | None, job: Job) -> Finding:
    status, message = proposal.status, proposal.message
    edits = tuple(
        replace(e, order=e.order + rule.run_order) if isinstance(e, Edit) and e.wraps else e for e in proposal.edits
    )
    if doubt and not proposal.certain and status != "note":
        status = "todo"
        message += f" This holds only if the code predates torch {show_version(doubt)}; say which it is with --from."
    if status == "todo" and edits and job.unsafe:
        status, message = "fixed", f"Unsafe edit: {message}"
    if outside := sorted({edit.path for edit in edits}.difference(job.editable)):
        status, edits = "todo", ()
        message += f" This also needs an edit in {', '.join(outside)}, which is not among the paths to migrate."
    return Finding(rule.name, status, message, at.file.path, at.line, (at.start, at.end), edits)


def _ignored(rule: Rule, node: Node) -> bool:
    """An ignore comment covers the lines of its simple statement, or the header of a compound one."""
    file = node.file
    if "torch-migrate:" not in file.text:
        return False
    statement = node if isinstance(node, n.Statement) else node.enclosing(n.Branch, n.Statement) or node
    end = next((block.start - 1 for block in statement.find(n.Block) if block.label != "inline"), statement.end)
    start, end = file.line_start(statement.start), max(end, file.line_end(node.start if end < statement.end else end))
    return any(
        (found[1] or start <= found.start() < end)
        and (found[2] is None or {rule.name, rule.family} & set(re.split(r"[\s,]+", found[2])))
        for found in _IGNORE.finditer(file.text)
    )
