"""What a comparison gathers as it goes."""

from dataclasses import dataclass, field

from migrate.verify.running.trace import Event, Site
from migrate.verify.verification import Difference

NEVER = 1 << 62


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
