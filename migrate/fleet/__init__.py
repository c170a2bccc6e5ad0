"""Many repositories in one run, on local processes or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import replace

from migrate.fleet.journal import FleetJournal
from migrate.fleet.row import Row, failed
from migrate.fleet.workers import Crew, open_workers
from migrate.git.branch import Order
from migrate.project.repository import redacted

ATTEMPTS = 2
"""For a repository whose process dies. Making a branch twice is harmless: the second time finds it unchanged."""


def run_fleet(
    orders: Sequence[Order], jobs: int | str | None, scheduler: str | None, tell: Callable[[Row], None]
) -> list[Row]:
    """A row for each order, in their order. `tell` hears of each as it ends."""
    journal = FleetJournal(orders)
    rows: dict[int, Row] = {}

    def finish(index: int, row: Row) -> None:
        rows[index] = row
        journal.add(orders[index], row)
        tell(row)

    with open_workers(jobs, scheduler) as workers:
        _spread(orders, workers, journal, finish)
    journal.close()
    return [rows[index] for index in range(len(orders))]


def _spread(orders: Sequence[Order], workers: Crew, journal: FleetJournal, finish: Callable[[int, Row], None]) -> None:
    """Each slot holds one repository at a time, so a death costs only that one, and memory stays flat."""
    waiting = deque((index, 1) for index in range(len(orders)))
    idle: list[Executor] = []
    running: dict[Future[Row], tuple[Executor, int, int]] = {}
    while waiting or running:
        while len(running) < workers.width():
            # Two branches of one URL share a clone, in which two fetches would clash.
            busy = {redacted(orders[index].location) for _, index, _ in running.values()}
            turn = next((each for each in waiting if redacted(orders[each[0]].location) not in busy), None)
            if turn is None:
                break
            waiting.remove(turn)
            index, attempt = turn
            slot, order = idle.pop() if idle else workers.new_slot(), orders[index]
            try:
                future = slot.submit(workers.work, replace(order, given={**order.given, "jobs": 1}), journal.get(order))
                running[future] = slot, index, attempt
            except BrokenExecutor:  # it died while idle
                waiting.appendleft((index, attempt))
        for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
            slot, index, attempt = running.pop(future)
            if future.exception() is None:  # the work raises nothing, so anything else is the end of its process
                idle.append(slot)
                finish(index, future.result())
            elif attempt < ATTEMPTS:
                waiting.append((index, attempt + 1))
            else:
                finish(index, failed(orders[index], f"its process died {ATTEMPTS} times, perhaps for lack of memory"))
