"""Where a fleet's repositories are migrated: in local processes, or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from fixers.engine.catalogue import catalogue
from migrate import __version__
from migrate.errors import UsageError
from migrate.fleet.row import Row, migrate_one
from migrate.git.branch import Order
from migrate.git.draft import Draft, make_draft
from migrate.git.snapshot import Snapshot
from migrate.run.pools import as_worker, process_pool

PATIENCE = 120
"""Seconds to wait for a cluster that has no worker."""

_ONE_AT_A_TIME = threading.Lock()
"""A migration sets the warning filters, the collector's thresholds and standard output for its whole process, and
shares the rules and their caches. So a worker that was given several threads uses them in turn."""


@dataclass(frozen=True)
class Crew:
    width: Callable[[], int]
    """How many repositories to have under way."""
    new_slot: Callable[[], Executor]
    work: Callable[[Order, Row | None], Row]


def open_workers(jobs: int | str | None, scheduler: str | None) -> AbstractContextManager[Crew]:
    return _cluster(scheduler, int(jobs or 0)) if scheduler else _local(int(jobs or os.cpu_count() or 1))


@contextmanager
def _local(jobs: int) -> Iterator[Crew]:
    others = set(multiprocessing.active_children())
    with ExitStack() as slots:
        try:
            # Spawned, since a fork would inherit locks that the progress display's thread holds.
            new_pool = partial(process_pool, 1, "spawn")
            yield Crew(lambda: jobs, lambda: slots.enter_context(new_pool()), partial(as_worker, migrate_one))
        except BaseException:
            for process in set(multiprocessing.active_children()) - others:
                process.terminate()
            raise


@contextmanager
def _cluster(address: str, jobs: int) -> Iterator[Crew]:
    """Git stays on this machine, in threads. Workers only turn snapshots into drafts, which is safe to repeat."""
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask; install it with `pip install 'torch-migrate[fleet]'`") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"--scheduler: cannot reach {address}: {error}") from None

    def width() -> int:
        """Twice the threads, so that the next snapshot is there when a worker is free."""
        with suppress(Exception):  # a lost connection shows in the rows
            return jobs or min(max(2 * sum(client.nthreads().values()), 2), 64)
        return 2

    # The client closes first, which wakes the threads that wait for it.
    with ExitStack() as slots, client:
        _await_worker(client)
        work = partial(migrate_one, elsewhere=partial(_draft_on, client, _build()))
        yield Crew(width, lambda: slots.enter_context(ThreadPoolExecutor(1)), work)


def _await_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, PATIENCE)
    except TimeoutError:
        raise UsageError(f"--scheduler: the cluster has had no worker for {PATIENCE} seconds") from None


def _draft_on(client: Any, build: str, snapshot: Snapshot, given: Mapping[str, Any]) -> Draft:
    from distributed import KilledWorker

    future = client.submit(_Task(build, snapshot, given).draft, pure=False)
    while True:
        try:
            return future.result(timeout=10)
        except TimeoutError:
            if future.done():
                raise
            _await_worker(client)
        except KilledWorker:
            raise UsageError("every worker that took it died, perhaps for lack of memory") from None
        except CancelledError:
            raise UsageError("the connection to the cluster was lost") from None


def _build() -> str:
    return f"{__version__} with {len(catalogue())} rules"


@dataclass(frozen=True, repr=False)
class _Task:
    """One opaque object, since Dask would take arguments apart, and print them in its logs."""

    build: str
    snapshot: Snapshot
    given: Mapping[str, Any]

    def draft(self) -> Draft:
        with _ONE_AT_A_TIME:
            if self.build != (own := _build()):
                raise UsageError(f"a worker has torch-migrate {own}, and this machine {self.build}; install the same")
            return make_draft(self.snapshot, self.given)
