"""Compare the two sides on one seed, and make sure of a difference before believing it."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from threading import Event
from typing import Any

from migrate.project.tree import Tree, read_source
from migrate.verify.compare.ranks import name_ranks
from migrate.verify.compare.reordering import reordered_draws
from migrate.verify.compare.runs import Comparison, compare_runs
from migrate.verify.compare.written import keep_shared_files, shared_files
from migrate.verify.edits import Coverage
from migrate.verify.running.failures import failure_of
from migrate.verify.running.runtime import Bench, Side
from migrate.verify.running.substitutes import show_neighbours_if_needed, simulate_if_needed, stand_in_if_needed
from migrate.verify.running.trace import Site, Trace, read_trace

BLATANT = 100
"""A difference this many times the tolerance is not the first sign of rounding."""
PATIENCE_FACTOR, PATIENCE_SECONDS = 10, 60
REALIGNED_NOTE = (
    "Rounding differences grew as training went on, so the port was re-aligned with the original after each step"
    " had been compared."
)
REORDERED_NOTE = "The port builds its layers in another order, so each was given the random start of its namesake."
EXTRA_DRAW_NOTE = "A random draw that only the {} makes, at {}:{}, was kept from shifting the others."


@dataclass
class Trial:
    """What it learns on one seed (extra draws, chaos) carries over to the next."""

    bench: Bench
    original: Side
    port: Side
    coverage: Coverage
    notes: list[str] = field(default_factory=list)
    realign: bool = False
    aside: dict[bool, list[tuple[str, str, int]]] = field(default_factory=lambda: {True: [], False: []})
    """By whether the side is the original."""
    reordered: list[tuple[str, int, str, int, int]] = field(default_factory=list)
    in_turn: bool = False
    """Whether the sides run one after the other, because they write to the same absolute paths."""

    def compare(self, seed: int) -> Comparison:
        if self.realign:
            return self._realigned(seed)
        comparison = self._free(seed)
        if _in_doubt(comparison) and self._set_extra_draws_aside(comparison):
            self.bench.progress("Running again, with the draws that only one side makes set aside")
            comparison = self._noting(comparison, self._free(seed), self._extra_draw_notes())
        if _in_doubt(comparison) and self._reorder_draws(comparison):
            self.bench.progress("Running again, with the same draws for layers that are built in another order")
            comparison = self._noting(comparison, self._free(seed), [REORDERED_NOTE])
        if not _in_doubt(comparison):
            return self._with_shared_files(comparison, seed)
        if _may_be_drift(comparison):
            self.bench.progress("Rounding may explain a difference: running again, re-aligned at each step")
            self.realign = True
            return self._noting(comparison, self._realigned(seed), [REALIGNED_NOTE])
        self.bench.progress("Checking that the original repeats itself")
        twin = self.run(self.original, seed, self._twin(nudge_draws=not comparison.original.steps))
        return self._with_shared_files(self.judge(comparison.original, comparison.port, twin), seed)

    def _with_shared_files(self, comparison: Comparison, seed: int) -> Comparison:
        shared = shared_files(comparison.original) | shared_files(comparison.port)
        if self.in_turn or not shared or comparison.first or failure_of(comparison.original):
            return comparison
        self.bench.progress("Both sides write to the same files: running again, one after the other")
        self.in_turn = True
        comparison = self.compare(seed)
        once = sorted(shared - comparison.original.kept.keys() - comparison.port.kept.keys())
        comparison.total.doubts += [
            f"{name} is only written while it is missing, so it was not compared" for name in once
        ]
        return comparison

    def _reorder_draws(self, comparison: Comparison) -> bool:
        """Says whether that is news."""
        known, self.reordered = self.reordered, reordered_draws(comparison.original, comparison.port)
        return self.reordered != known

    def run(
        self, side: Side, seed: int, probe: Mapping[str, Any], cancelled: Callable[[], bool] = lambda: False
    ) -> Trace:
        command = self.bench.request.options.run or ""
        probe = {"aside": self.aside[side.legacy], "reordered": [] if side.legacy else self.reordered, **probe}
        run = self.bench.run(side, command, seed=seed, probe=probe, env=comparison_environment(), cancelled=cancelled)
        trace = read_trace(run)
        if self.in_turn and not self.realign:
            keep_shared_files(trace)
        return trace

    def judge(self, original: Trace, port: Trace, twin: Trace | None = None) -> Comparison:
        return name_ranks(compare_runs(original, port, self.bench.reference == "real", twin, self.realign))

    def _twin(self, **probe: Any) -> dict[str, Any]:
        """Only a real reference has kernels that round otherwise than the port's."""
        return {"twin": True, "nudge_outputs": self.bench.reference == "real", **probe}

    def _noting(self, before: Comparison, after: Comparison, notes: list[str]) -> Comparison:
        """What was done between the two runs is worth a note if it got the port further."""
        if not after.first or (before.first and after.first.order > before.first.order):
            self.notes += notes
        return after

    def _extra_draw_notes(self) -> list[str]:
        sides = (("original", self.aside[True]), ("port", self.aside[False]))
        return [EXTRA_DRAW_NOTE.format(side, path, line) for side, draws in sides for _, path, line in draws]

    def _free(self, seed: int) -> Comparison:
        original, port = self._together(seed, [(self.original, {}), (self.port, {})])
        if show_neighbours_if_needed(self.bench, original.run):
            return self._free(seed)
        if simulate_if_needed(self.bench, original.run) or stand_in_if_needed(self.bench, original, port):
            return self._free(seed)
        return self.judge(original, port)

    def _realigned(self, seed: int) -> Comparison:
        folders = [str(self.bench.folder("follow")) for _ in range(2)]
        jobs: list[tuple[Side, dict[str, Any]]] = [
            (self.original, {"lead": folders}),
            (self.port, {"follow": folders[0]}),
            (self.original, self._twin(nudge_draws=True, follow=folders[1])),
        ]
        return self.judge(*self._together(seed, jobs))

    def _together(self, seed: int, jobs: list[tuple[Side, dict[str, Any]]]) -> list[Trace]:
        """Run them at once, the original first in the list. Without --timeout, the others wait only so long for it."""
        began, deadline, interrupted = time.monotonic(), float("inf"), Event()

        def work(side: Side, probe: dict[str, Any]) -> Trace:
            nonlocal deadline
            try:
                probe = {"lines": self.coverage.lines(not side.legacy), **probe}
                return self.run(side, seed, probe, lambda: interrupted.is_set() or time.monotonic() > deadline)
            finally:
                _tell_the_others(probe)
                if side.legacy and not probe.get("twin") and self.bench.request.options.timeout is None:
                    deadline = began + PATIENCE_SECONDS + PATIENCE_FACTOR * (time.monotonic() - began)

        with ThreadPoolExecutor(1 if self.in_turn and not self.realign else len(jobs)) as pool:
            try:
                traces = [future.result() for future in [pool.submit(work, *job) for job in jobs]]
            finally:
                interrupted.set()
        self.coverage.add(traces[0], in_port=False)
        self.coverage.add(traces[1], in_port=True)
        return traces

    def _set_extra_draws_aside(self, comparison: Comparison) -> bool:
        """Where one side draws more often, find the line that accounts for just that. Says whether it found one."""
        request = self.bench.request
        draws = {True: comparison.original.draws(), False: comparison.port.draws()}
        trees = {True: request.original, False: request.port}
        known = sum(map(len, self.aside.values()))
        for stream in draws[True].keys() & draws[False].keys():
            surplus = draws[True][stream].total() - draws[False][stream].total()
            more = surplus > 0
            site = _extra_site(draws[more][stream], abs(surplus), trees[more], trees[not more])
            if site and (stream, *site) not in self.aside[more]:
                self.aside[more].append((stream, *site))
        return sum(map(len, self.aside.values())) > known


def _extra_site(counts: Counter[Site], surplus: int, tree: Tree, other: Tree) -> Site | None:
    """Among the lines that draw `surplus` times, the one that is least like any line of the other side."""

    def likeness(site: Site) -> float:
        line = b"".join(read_source(tree, site[0]).splitlines()[site[1] - 1 : site[1]]).strip()
        others = read_source(other, site[0]).splitlines()
        return max((SequenceMatcher(None, line, text.strip()).ratio() for text in others), default=0.0)

    scored = [(likeness(site), site) for site, count in counts.items() if count == surplus]
    return min((entry for entry in scored if entry[0] < 1), default=(0, None))[1]


def _tell_the_others(probe: Mapping[str, Any]) -> None:
    """So that no side of a re-aligned run waits for one that has ended."""
    for folder in probe.get("lead", ()):
        Path(folder, "leader-ended").touch()
    if "follow" in probe:
        Path(probe["follow"], "follower-ended").touch()


def comparison_environment() -> dict[str, str]:
    return {
        # Glibc then fills new memory with one pattern, so an uninitialised tensor is the same on both sides.
        "MALLOC_PERTURB_": "192",
        # Compiled graphs would bypass the pinned draws.
        "TORCHDYNAMO_DISABLE": "1",
    }


def _in_doubt(comparison: Comparison) -> bool:
    """Whether chance, rounding or the clock could be behind the first difference."""
    if failure_of(comparison.original) or failure_of(comparison.port) or not comparison.first:
        return False
    if comparison.first.difference.kind == "setting":
        return comparison.total.inexact_from < comparison.first.order
    return comparison.first.difference.kind not in ("graph", "failure")


def _may_be_drift(comparison: Comparison) -> bool:
    first = comparison.first
    if first is None or not comparison.original.steps:
        return False
    rounded = comparison.total.inexact_from <= first.order + 1
    if first.difference.kind in ("text", "file", "count"):
        return rounded
    # Adam turns the rounding noise in a gradient into a full step.
    after_an_update = bool(first.difference.step) or first.difference.kind == "update"
    return first.excess < BLATANT or (rounded and after_an_update)
