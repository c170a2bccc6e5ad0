"""Decide what can honestly be timed against the port."""

from dataclasses import dataclass, replace
from functools import partial

from migrate.verify.edits import Coverage
from migrate.verify.running.failures import failure_of
from migrate.verify.running.runtime import Bench, Side
from migrate.verify.running.trace import Trace
from migrate.verify.speed.figures import Basis
from migrate.verify.speed.rounds import WORK_SECONDS
from migrate.verify.trial import Trial

FEWEST_STEPS = 24
"""A timed run makes at least this many laps."""
NOT_THE_RELEASE = "This says nothing about the old release's speed; for that, use --legacy-python or --legacy-env."
MEASURED: dict[str, str] = {
    "release and rewrite": "Timed: the original on the old interpreter, against the port on the new.",
    "release": "Timed: the same code on the two interpreters.",
    "rewrite": "Timed: both on the same interpreter, so only the rewrite shows.",
    "untouched": f"Timed: the untouched original against the port, both on today's torch. {NOT_THE_RELEASE}",
    "era layer": f"Timed: both on today's torch, less the emulation's estimated cost. {NOT_THE_RELEASE}",
}


@dataclass(frozen=True)
class Sides:
    basis: Basis
    measured: str
    original: Side
    port: Side
    between: Side | None = None
    """The original on the new interpreter, or the port on the old."""

    @property
    def by_name(self) -> dict[str, Side]:
        return {"original": self.original, "port": self.port} | ({"between": self.between} if self.between else {})


def choose_sides(bench: Bench, original: Side, port: Side, edited: bool, compared: Trace | None = None) -> Sides:
    """`compared` is a recorded run of the port."""
    agree = partial(_agree, bench, port, _timed_steps(compared) if compared else None)
    if original.emulated:
        untouched = Side(bench.copy(bench.request.original), port.interpreter, legacy=True)
        if not edited or agree(untouched, "the untouched original on today's torch"):
            return Sides("rewrite", MEASURED["untouched"], untouched, port)
        return Sides("era layer", MEASURED["era layer"], original, port)
    if original.interpreter == port.interpreter or not edited:
        basis: Basis = "rewrite" if original.interpreter == port.interpreter else "release"
        return Sides(basis, MEASURED[basis], original, port)
    sides = Sides("release and rewrite", MEASURED["release and rewrite"], original, port)
    moved = replace(original, interpreter=port.interpreter)
    if agree(moved, "the original on the new interpreter"):
        return replace(sides, between=moved)
    moved = replace(port, interpreter=original.interpreter)
    if agree(replace(moved, legacy=True), "the port on the old interpreter"):
        return replace(sides, between=moved)
    return sides


def _timed_steps(compared: Trace) -> int | None:
    """Only the beginning of a long run is timed. These steps cover that, though recording slowed them severalfold."""
    steps = max(FEWEST_STEPS, int(compared.steps * 4 * WORK_SECONDS / compared.run.exit.seconds))
    return steps if steps < compared.steps else None


def _agree(bench: Bench, port: Side, steps: int | None, candidate: Side, what: str) -> bool:
    """Code that runs but computes something else would be the wrong thing to time."""
    bench.progress(f"Before timing, trying {what}")
    request, learnt = bench.request, dict(bench.learnt)
    bench.learnt |= {"steps": steps} if steps else {}
    comparison = Trial(bench, candidate, port, Coverage(request.original, request.port, [])).compare(0)
    bench.learnt = learnt
    for trace in (comparison.original, comparison.port):
        bench.discard(trace.run)
    return not (comparison.first or failure_of(comparison.original) or failure_of(comparison.port))
