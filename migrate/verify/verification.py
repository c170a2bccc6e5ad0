"""What the verifier found."""

import math
import re
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, Protocol

from migrate.verify.request import Change

Verdict = Literal["equivalent", "differs", "inconclusive"]
Reference = Literal["real", "emulated"]


class SpeedReport(Protocol):
    def to_json(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Difference:
    """A place where the port parts from the original."""

    kind: str
    """`input`, `output`, `loss`, `gradient`, `parameter`, `update`, `setting`, `graph`, `count`, `text`, `file` or
    `failure`."""
    message: str
    path: str | None = None
    """In the port, like the line."""
    line: int | None = None
    step: int | None = None
    """How many training steps were complete."""
    tensor: str | None = None
    size: float | None = None
    """The distance between the two values, relative to the larger."""

    @property
    def sentence(self) -> str:
        """A name in the program keeps its case."""
        word = re.split(r"[.\['\s]", self.message)[0]
        named = word != "the" and word == re.split(r"[.\['\s]", self.tensor or "")[0]
        return f"{self.message if named else self.message[0].upper() + self.message[1:]}."


@dataclass(frozen=True)
class Culprit:
    """The edit that brought the difference in, or the to-do that probably stands for it."""

    kind: Literal["edit", "todo"]
    change: Change


@dataclass(frozen=True)
class TestResult:
    __test__ = False

    name: str
    status: Literal["equivalent", "differs", "broken", "failed before", "skipped", "inconclusive"]
    detail: str = ""
    difference: Difference | None = None


@dataclass(frozen=True)
class ModuleResult:
    """One `nn.Module` class or autograd Function, compared on its own."""

    name: str
    path: str
    line: int
    status: Literal["equivalent", "differs", "not verified"]
    detail: str = ""


@dataclass(frozen=True)
class Verification:
    verdict: Verdict
    reference: Reference
    reason: str = ""
    """One sentence for the user: why this verdict."""
    first_difference: Difference | None = None
    notes: tuple[str, ...] = ()
    """What was aligned, stood in for or left uncompared."""
    seeds: int = 0
    steps: int = 0
    """Training steps on which the two agreed, in one run."""
    original_losses: tuple[float, ...] = ()
    port_losses: tuple[float, ...] = ()
    losses_before_difference: int | None = None
    """How many of the port's losses came before the first difference."""
    edits_run: tuple[Change, ...] = ()
    edits_never_run: tuple[Change, ...] = ()
    culprit: Culprit | None = None
    tests: tuple[TestResult, ...] = ()
    modules: tuple[ModuleResult, ...] = ()
    speed: SpeedReport | None = None
    assumed: tuple[str, ...] = ()
    """The changes that an emulated reference restored, and whose releases were never measured."""
    excused: tuple[str, ...] = ()
    """What was not the same, or proved nothing, and was let pass."""
    coverage: float | None = None
    """The share of the edits that ran, if there are any."""
    found_run: tuple[str, ...] = ()
    """The commands that `--find-run` chose."""
    stand_ins: tuple[str, ...] = ()
    """What `small-run` made up or cut short, and the code that this bypassed."""

    def to_json(self) -> dict[str, Any]:
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self)}


def _plain(value: Any) -> Any:
    if hasattr(value, "to_json"):
        return value.to_json()
    if isinstance(value, Culprit):
        return {"kind": value.kind, **_plain(value.change)}
    if isinstance(value, Change):
        return {"rule": value.rule, "path": value.path, "line": value.line}
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None  # JSON has no NaN
    return value
