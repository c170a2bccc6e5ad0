"""The one result of a run, which every report renders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fixers.dating.ranges import Dating
from fixers.findings import Status
from fixers.releases.era import Version

if TYPE_CHECKING:
    from migrate.verify.verification import Verification

EXIT_STATUS = {"equivalent": 0, "differs": 1, "inconclusive": 3}


@dataclass(frozen=True)
class Item:
    """A finding, placed as the user sees the file: in a notebook, by cell and line within it."""

    rule: str
    status: Status
    message: str
    path: str
    line: int
    port_line: int
    cell: int | None = None
    code: str = ""
    """The line as it stands in the port."""
    has_unsafe_edit: bool = False
    group: int | None = None
    """Its index among the plan's findings, which is also the id of its `Change` in a verification."""
    text_line: int = 0
    """Its line in the original's whole text, which for a notebook is the code of all cells."""


class FileChange(NamedTuple):
    before: bytes | None
    """None for a new file."""
    after: bytes
    before_text: str
    after_text: str
    """Of a notebook, its code."""


@dataclass
class Result:
    """What a command found and did. Every report is made from one."""

    command: str
    root: Path
    target: Version
    items: Sequence[Item] = ()
    changes: Mapping[str, FileChange] = field(default_factory=dict)
    examined: int = 0
    skipped: Mapping[str, str] = field(default_factory=dict)
    """What was not examined, with the reason. A file that could not be read is also a to-do."""
    datings: Mapping[str, Dating] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    verification: "Verification | None" = None
    written: bool = False
    """Whether the port is on disk or on a branch, so that its line numbers are the ones to show."""
    extra: dict[str, object] = field(default_factory=dict)
    """Further keys of the JSON report."""
    unchecked: Sequence[str] = ()
    """The imported packages of whose releases there is no recording."""

    def having(self, status: Status) -> list[Item]:
        return [item for item in self.items if item.status == status]

    @property
    def exit_status(self) -> int:
        verdict = EXIT_STATUS[self.verification.verdict] if self.verification else 0
        left = self.having("todo") or (self.command == "check" and self.changes)
        return 1 if left and self.command != "verify" else verdict
