"""What a comparison gathers as it goes."""

from collections import Counter
from dataclasses import dataclass, field

from migrate.verify.running.trace import Event, Site
from migrate.verify.verification import Difference

NEVER = 1 << 62

Excuse = tuple[str, str]
"""A noun, and what follows it."""
VARYING = "value", "that the clock or chance decides"
NOISY = "tensor", "no further off than rounding takes the original itself"
KINKED = "step", "with slightly other gradients, as when rounding tips a ReLU"
NAN = "value", "with NaN on both sides"
ADDED = "line", "of text that the port adds"
CLIPPING = "clipping limit", "that only the port gives to torch"
SCHEDULER = "scheduler", "that only one side has, compared only by the rates so far"
UNMATCHED = "module", "whose outputs the port has no counterpart for"
FIGURE = "figure", "compared by the plotted data alone"


@dataclass(frozen=True)
class OrderedDifference:
    difference: Difference
    order: int
    """Its place in the port's run."""
    excess: float = float("inf")
    """How many times the tolerance."""
    unrepeatable: bool = False
    """The original differs as much from itself."""


@dataclass
class Tally:
    """Of one part, or of the files."""

    findings: list[OrderedDifference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    agreed: int = 0
    """Tensors, files and printed numbers that were the same."""
    inexact_from: int = NEVER
    """The place of the first value that agreed, but not bit for bit."""
    excused: Counter[Excuse] = field(default_factory=Counter)
    """What was not the same, or proved nothing, and was let pass."""
    doubts: list[str] = field(default_factory=list)
    """Clauses that say what could not be compared, and so leave the verdict open."""

    def add(self, other: "Tally") -> None:
        self.findings += other.findings
        self.notes += other.notes
        self.agreed += other.agreed
        self.inexact_from = min(self.inexact_from, other.inexact_from)
        self.excused += other.excused
        self.doubts += other.doubts

    @property
    def is_exact(self) -> bool:
        return self.inexact_from == NEVER

    @property
    def first(self) -> OrderedDifference | None:
        return min(self.findings, key=lambda finding: finding.order, default=None)


def difference_at(
    event: Event,
    kind: str,
    message: str,
    tensor: str | None = None,
    size: float | None = None,
    site: Site | None = None,
) -> Difference:
    path, line = site or event.get("site") or (None, None)
    return Difference(kind, message, path, line, event.get("step"), tensor, size)
