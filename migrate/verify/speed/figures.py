"""What timing found. Every ratio is the original's time over the port's, so above 1 is faster."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

SpeedVerdict = Literal["faster", "slower", "same"]
Basis = Literal["release and rewrite", "release", "rewrite", "era layer"]

PHASES = ("data", "transfer", "forward", "backward", "optimizer", "other")
"""What the ratio covers. `startup` stands apart."""
MARGIN = 1.02
"""Two processes that run the same code differ by this much through their memory layout alone."""


class Times(NamedTuple):
    original: float
    port: float


@dataclass(frozen=True)
class Ratio:
    ratio: float
    low: float
    high: float

    @property
    def verdict(self) -> SpeedVerdict:
        return "faster" if self.low > MARGIN else "slower" if self.high < 1 / MARGIN else "same"

    def __str__(self) -> str:
        return f"{self.ratio:.2f}x as fast ({self.low:.2f} to {self.high:.2f})"

    def to_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict, **{name: round(value, 4) for name, value in asdict(self).items()}}


@dataclass(frozen=True)
class MovedLine:
    """A statement whose cost changed. The seconds come from a traced run, which is slower than a timed one."""

    path: str
    line: int
    in_port: bool
    """False if the port has no such line, so that the number is the original's."""
    code: str
    inside: str | None
    """The image transform in which the time went, such as `ToTensor`."""
    phase: str
    original: float
    port: float


@dataclass(frozen=True)
class Speed:
    overall: Ratio
    basis: Basis
    """What differs between the two things that were timed."""
    measured: str
    """The same for people, in a sentence or two."""
    phases: Mapping[str, Times]
    """Seconds in one run, after warm-up."""
    startup: Times
    peak_memory: Times
    """Bytes."""
    rounds: int
    steps: int
    threads: int
    device: str = "cpu"
    peak_device_memory: Times | None = None
    lines: tuple[MovedLine, ...] = ()
    release: Ratio | None = None
    rewrite: Ratio | None = None
    caveats: tuple[str, ...] = ()

    @property
    def seconds(self) -> Times:
        return Times(*map(sum, zip(*self.phases.values())))

    @property
    def changed_most(self) -> str:
        """Among the phases that moved the way the whole did, if it moved."""
        sign = {"faster": 1, "slower": -1}.get(self.overall.verdict)
        gains = {name: pair.original - pair.port for name, pair in self.phases.items()}
        return max(gains, key=lambda name: sign * gains[name] if sign else abs(gains[name]))

    def to_json(self) -> dict[str, Any]:
        return {
            **self.overall.to_json(),
            "changed_most": self.changed_most,
            "basis": self.basis,
            "measured": self.measured,
            "seconds": self.seconds._asdict(),
            "phases": {name: pair._asdict() for name, pair in {"startup": self.startup, **self.phases}.items()},
            "peak_memory": self.peak_memory._asdict(),
            "peak_device_memory": self.peak_device_memory and self.peak_device_memory._asdict(),
            "lines": [asdict(line) for line in self.lines],
            "release": self.release and self.release.to_json(),
            "rewrite": self.rewrite and self.rewrite.to_json(),
            "rounds": self.rounds,
            "steps": self.steps,
            "threads": self.threads,
            "device": self.device,
            "caveats": list(self.caveats),
        }
