"""Migrate one repository of a fleet, and keep only its line of the table."""

import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from migrate.errors import UsageError
from migrate.git.branch import Elsewhere, Order, make_branch
from migrate.git.source import Origin
from migrate.project.repository import redacted
from migrate.report.patch import unified
from migrate.stopping import temporary_folder

FAILED = "failed"


@dataclass(frozen=True)
class Row:
    """Its fields are keys of the JSON report."""

    repository: str
    branch: str
    state: str
    exit_status: int
    error: str | None = None
    folder: str | None = None
    base: str | None = None
    commit: str | None = None
    commits: int = 0
    pushed: str | None = None
    pull_request: str | None = None
    pull_request_state: str | None = None
    files: int = 0
    edits: dict[str, int] = field(default_factory=dict)
    todos: list[dict[str, Any]] = field(default_factory=list)
    not_examined: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    verification: dict[str, Any] | None = None
    diff: str | None = None
    """In a dry run."""
    seconds: float = 0
    resumed: bool = False


def failed(order: Order, error: str) -> Row:
    return Row(redacted(order.location), order.name, FAILED, 2, redacted(error))


def migrate_one(order: Order, earlier: Row | None, elsewhere: Elsewhere | None = None) -> Row:
    """Never raises: a failure is a row too. `earlier` is what an interrupted run left."""
    start = time.monotonic()
    try:
        with temporary_folder() as scratch:
            # A dry run looks into a fleet's clones where there are any, and otherwise keeps none.
            unkept = order.dry_run and not order.work_dir.exists()
            source = (replace(order, work_dir=scratch) if unkept else order).open()
            if earlier and _still_holds(earlier, source):
                return replace(earlier, resumed=True)
            row = _migrated(order, source, elsewhere)
    except UsageError as error:
        row = failed(order, str(error))
    except Exception as error:
        row = failed(order, f"the tool itself failed ({error!r}); `branch` on this repository shows the traceback")
    return replace(row, seconds=round(time.monotonic() - start, 2))


def _still_holds(row: Row, source: Origin) -> bool:
    return row.base == source.base and row.commit in (None, source.repository.commit(f"refs/heads/{row.branch}"))


def _migrated(order: Order, source: Origin, elsewhere: Elsewhere | None) -> Row:
    branch, result = make_branch(order, lambda line: None, source, elsewhere)
    prefix = source.repository.prefix
    changes = result.changes.items() if order.dry_run else ()
    diff = b"".join(line for path, change in changes for line in unified(prefix + path, change.before, change.after))
    return Row(
        redacted(order.location),
        branch.name,
        branch.state,
        result.exit_status,
        folder=branch.repository,
        base=branch.base,
        commit=branch.commit,
        commits=branch.commits,
        pushed=branch.pushed,
        pull_request=branch.pull_request,
        pull_request_state=branch.pull_request_state,
        files=len(result.changes),
        edits=dict(Counter(item.rule for item in result.having("fixed")).most_common()),
        todos=[
            {"rule": item.rule, "path": prefix + item.path, "line": item.port_line, "message": item.message}
            for item in result.having("todo")
        ],
        not_examined=dict(result.skipped),
        notices=result.notices,
        verification=result.verification.to_json() if result.verification else None,
        diff=diff.decode("utf-8", "replace") if order.dry_run else None,
    )
