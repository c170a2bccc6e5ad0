"""One round: start every side, and let them work by turns."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

from migrate.verify.running.runtime import Bench, Side
from migrate.verify.speed.laps import NotTimed, Timing, read_timing

WORK_SECONDS = 4.0
"""A side that has worked this long in a round is ended."""


def run_round(bench: Bench, sides: Mapping[str, Side], lines: bool = False, fresh: bool = False) -> dict[str, Timing]:
    """The sides are forked only if all can be, as a fork has less garbage to look through."""
    fresh = fresh or not all(map(bench.forks, sides.values()))
    turns, interrupted = bench.folder("turns"), Event()
    timing = {
        "turns": str(turns),
        "sides": list(sides),
        "seconds": WORK_SECONDS,
        "lines": lines,
        "sample": any(side.emulated for side in sides.values()),
    }
    limits = replace(bench.limits, seconds=bench.limits.seconds * len(sides))

    def time_side(name: str) -> Timing:
        try:
            run = bench.run(
                sides[name],
                bench.request.options.run or "",
                probe={"record": False, "pin": False, "timing": timing | {"side": name}},
                env=_fixed_heap(),
                limits=limits,
                cancelled=interrupted.is_set,
                fresh=fresh,
            )
        finally:
            (turns / f"{name}.ready").touch()
        found, ended_well = read_timing(run.out), run.exit.ok or run.stopped
        found.forked = not fresh
        bench.discard(run)
        if not ended_well:
            raise NotTimed(f"the {'port' if name == 'port' else 'original'} {run.exit.describe()}")
        if not found.laps:
            raise NotTimed("the command ran no Python process to its end")
        return found

    with ThreadPoolExecutor(len(sides)) as pool:
        try:
            return dict(zip(sides, pool.map(time_side, sides)))
        finally:
            interrupted.set()


def _fixed_heap() -> dict[str, str]:
    """Start glibc's adaptive thresholds at their ceilings.

    Left to adapt, they decide by a process's earlier allocations whether each step's tensors are paged in afresh. That
    moves a step's time by up to a quarter, and in the same direction in every round.
    """
    ceilings = {"MALLOC_MMAP_THRESHOLD_": 32 << 20, "MALLOC_TRIM_THRESHOLD_": 64 << 20}
    return {name: os.environ.get(name, str(size)) for name, size in ceilings.items()}
