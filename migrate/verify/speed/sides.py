"""Decide what can honestly be timed against the port."""

from dataclasses import dataclass, replace

from migrate.verify.edits import Coverage
from migrate.verify.running.failures import failure_of
from migrate.verify.running.runtime import Bench, Side
from migrate.verify.speed.figures import Basis
from migrate.verify.trial import Trial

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


def choose_sides(bench: Bench, original: Side, port: Side, edited: bool) -> Sides:
    if original.emulated:
        untouched = Side(bench.copy(bench.request.original), port.interpreter, legacy=True)
        if not edited or _agree(bench, untouched, port, "the untouched original on today's torch"):
            return Sides("rewrite", MEASURED["untouched"], untouched, port)
        return Sides("era layer", MEASURED["era layer"], original, port)
    if original.interpreter == port.interpreter or not edited:
        basis: Basis = "rewrite" if original.interpreter == port.interpreter else "release"
        return Sides(basis, MEASURED[basis], original, port)
    sides = Sides("release and rewrite", MEASURED["release and rewrite"], original, port)
    moved = replace(original, interpreter=port.interpreter)
    if _agree(bench, moved, port, "the original on the new interpreter"):
        return replace(sides, between=moved)
    moved = replace(port, interpreter=original.interpreter)
    if _agree(bench, replace(moved, legacy=True), port, "the port on the old interpreter"):
        return replace(sides, between=moved)
    return sides


def _agree(bench: Bench, candidate: Side, port: Side, what: str) -> bool:
    """Code that runs but computes something else would be the wrong thing to time."""
    bench.progress(f"Before timing, trying {what}")
    request, learnt = bench.request, dict(bench.learnt)
    comparison = Trial(bench, candidate, port, Coverage(request.original, request.port, [])).compare(0)
    bench.learnt = learnt
    for trace in (comparison.original, comparison.port):
        bench.discard(trace.run)
    return not (comparison.first or failure_of(comparison.original) or failure_of(comparison.port))
