"""Find the edit that causes a difference, by running the port without some of our edits; or else the to-do."""

import time
from collections.abc import Sequence
from typing import Literal

from migrate.verify.compare.findings import NEVER
from migrate.verify.compare.runs import Comparison
from migrate.verify.request import Change, Rewrite
from migrate.verify.running.failures import failure_of
from migrate.verify.trial import Trial
from migrate.verify.verification import Culprit, Difference

MOST_RUNS = 14
MOST_SECONDS = 180

Effect = Literal["cured", "unchanged", "unclear"]


def find_culprit(
    trial: Trial, migration: Rewrite, comparison: Comparison, difference: Difference, seed: int
) -> Culprit | None:
    def nearness(change: Change) -> int:
        lines = change.port_lines.get(difference.path or "", ())
        return min((abs(line - (difference.line or 0)) for line in lines), default=NEVER)

    def suspects(changes: Sequence[Change]) -> list[Change]:
        """Nearest first. A file that does not compile runs none of its lines."""
        never = {id(change) for change in trial.coverage.split(changes)[1]}
        return sorted((change for change in changes if id(change) not in never or not nearness(change)), key=nearness)

    todos, edits = suspects(migration.todos), suspects(migration.edits)
    if todos and not nearness(todos[0]):
        return Culprit("todo", todos[0])
    # Under chaos, a run that is not re-aligned parts from the original whatever is left out.
    edit = None if trial.realign else _Bisection(trial, migration, comparison, seed).search(edits)
    if edit:
        return Culprit("edit", edit)
    if todos:
        return Culprit("todo", todos[0])
    # An edit that the port cannot run without escapes the search.
    if edits and not nearness(edits[0]) and difference.kind != "failure":
        return Culprit("edit", edits[0])
    return None


def _symptom(comparison: Comparison) -> tuple[int, object]:
    """How far the port got before it parted from the original, and how it parted."""
    first, failure = comparison.first, failure_of(comparison.port)
    if first and not (failure and first.order >= comparison.port.length):
        return min(first.order, comparison.port.length), first.difference.message
    return (comparison.port.length, failure.message) if failure else (NEVER, None)


class _Bisection:
    """Leaving out a needed edit breaks the port in another way. Such a group is unclear, and is split too."""

    def __init__(self, trial: Trial, migration: Rewrite, comparison: Comparison, seed: int) -> None:
        self.trial, self.migration, self.original, self.seed = trial, migration, comparison.original, seed
        self.reach, self.symptom = _symptom(comparison)
        self.runs, self.deadline = 0, time.monotonic() + MOST_SECONDS

    def search(self, edits: list[Change]) -> Change | None:
        if not edits or self.runs >= MOST_RUNS or time.monotonic() > self.deadline:
            return None
        effect = self._without(edits)
        if effect == "unchanged":
            return None
        if len(edits) == 1:
            return edits[0] if effect == "cured" else None
        middle = len(edits) // 2
        return self.search(edits[:middle]) or self.search(edits[middle:])

    def _without(self, edits: list[Change]) -> Effect:
        bench = self.trial.bench
        self.runs += 1
        bench.progress(f"Looking for the edit at fault: running without {len(edits)} of them")
        kept = frozenset(edit.id for edit in self.migration.edits) - {edit.id for edit in edits}
        original = bench.request.original
        side = bench.port(original._replace(overlay={**original.overlay, **self.migration.render(kept)}))
        port = self.trial.run(side, self.seed, {"aside": []}, lambda: time.monotonic() > self.deadline)
        reach, symptom = _symptom(self.trial.judge(self.original, port))
        bench.discard(port.run)
        if symptom == self.symptom:
            return "unchanged"
        return "cured" if reach > self.reach else "unclear"
