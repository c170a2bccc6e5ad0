"""The rows of a run that has not ended yet, so that the same command resumes it."""

import contextlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict

from migrate.fleet.row import FAILED, Row
from migrate.git.branch import Order
from migrate.git.source import own_folder
from migrate.project.writing.journal import digest

_FORMAT = "0.1.0"
"""The release that first wrote keys and rows as they are now. Changing it makes older journals start afresh."""


def _key(order: Order) -> str:
    """Of all that decides a result, but for the commit, which the row holds."""
    given = sorted((name, value) for name, value in order.given.items() if name not in ("jobs", "no_cache", "html"))
    branching = order.base, order.name, order.push, order.pr, order.remote, order.host
    return digest(ascii((_FORMAT, os.getcwd(), order.location, branching, given)).encode())[:20]


class FleetJournal:
    def __init__(self, orders: Sequence[Order]) -> None:
        self._rows: dict[str, Row] = {}
        self._path = None
        if orders and not orders[0].dry_run:
            listed = digest(ascii([order.location for order in orders]).encode())[:12]
            self._path = own_folder(orders[0].work_dir) / f"unfinished-{listed}.jsonl"
            for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
                with contextlib.suppress(ValueError, TypeError):  # cut short by the interruption
                    key, row = json.loads(line)
                    self._rows[key] = Row(**row)

    def get(self, order: Order) -> Row | None:
        return self._rows.get(_key(order))

    def add(self, order: Order, row: Row) -> None:
        if self._path and row.state != FAILED and not row.resumed:
            with self._path.open("a", encoding="utf-8") as stream:
                stream.write("\n" + json.dumps([_key(order), asdict(row)]))

    def close(self) -> None:
        """The run has ended, so the next one starts afresh. A folder that holds no clone goes too."""
        if self._path:
            self._path.unlink(missing_ok=True)
            folder = self._path.parent
            if os.listdir(folder) == [".gitignore"] and (folder / ".gitignore").read_bytes() == b"*\n":
                (folder / ".gitignore").unlink()
                folder.rmdir()
