"""An alignment gives the original today's behaviour. A port that restores the old one by hand is faithful too."""

import re
from collections.abc import Iterator

from migrate.project.tree import read_source
from migrate.verify.compare.runs import Comparison
from migrate.verify.running.failures import failure_of
from migrate.verify.trial import Trial

RESTORED_NOTE = "The port itself restores the behaviour from before {}, so the original was left with it."


def compare_either_way(trial: Trial, seed: int) -> Comparison:
    """Where the two differ, leave out each alignment that the port may undo, and stay with that if they get further."""
    comparison = trial.compare(seed)
    tried: set[str] = set()
    bench = trial.bench
    while not bench.request.migration and (change := next(iter({*_suspects(trial, comparison)} - tried), None)):
        tried.add(change)
        learnt = dict(bench.learnt)
        bench.learnt["unaligned"] = [*learnt.get("unaligned", ()), change]
        bench.progress("The port may restore an old behaviour itself: running again, with the original left as it was")
        fresh = Trial(bench, trial.original, trial.port, trial.coverage, list(trial.original.notes))
        if _gets_further(again := fresh.compare(seed), comparison):
            kept = [note for note in trial.notes if note.startswith(RESTORED_NOTE[:30])]
            fresh.notes += [*kept, RESTORED_NOTE.format(f"`{change.split()[0]}`")]
            vars(trial).update(vars(fresh))
            comparison = again
        else:
            bench.learnt = learnt
    return comparison


def _gets_further(again: Comparison, first: Comparison) -> bool:
    if failure_of(again.original) or not first.first:
        return False
    return not again.first or again.first.order > first.first.order


def _suspects(trial: Trial, comparison: Comparison) -> Iterator[str]:
    """The common alignments need a sign in the port, or every wrong port would cost twice the runs."""
    if not comparison.first or failure_of(comparison.original) or failure_of(comparison.port):
        return
    for change in {event["change"] for event in comparison.original.others["aligned"]}:
        if change == "batch-norm-weight-ones":
            if _uniform_draws(comparison, port=True) > _uniform_draws(comparison, port=False):
                yield change
        elif change == "adam-epsilon":
            if _adds_word(trial, rb"(?i)(?<![a-z])eps|\(.*Optimizer\):"):
                yield f"{change} as a setting" if comparison.first.difference.kind == "setting" else change
        else:
            yield change


def _uniform_draws(comparison: Comparison, port: bool) -> int:
    draws = (comparison.port if port else comparison.original).draws()
    return sum(counts.total() for stream, counts in draws.items() if stream.startswith("uniform"))


def _adds_word(trial: Trial, pattern: bytes) -> bool:
    request, root = trial.bench.request, trial.port.template.root
    for path in (path.relative_to(root).as_posix() for path in root.rglob("*") if path.suffix in (".py", ".ipynb")):
        before, after = (len(re.findall(pattern, read_source(tree, path))) for tree in (request.original, request.port))
        if after > before:
            return True
    return False
