"""Read what the probe recorded during one run."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from migrate.verify.running.runtime import Execution

Event = dict[str, Any]
"""As the probe sent it, with its `order` in the run."""

Site = tuple[str, int]

COMPARED = {"call", "state", "loss", "grad", "loose", "step", "saved", "plot", "print", "schedule", "clip"}


@dataclass(frozen=True)
class Part:
    """One test, or one process outside its tests. The processes that another forks are one part."""

    process: str = ""
    test: str = ""

    @property
    def unordered(self) -> bool:
        return self.process.endswith("+")


@dataclass
class Trace:
    run: Execution
    parts: dict[Part, list[Event]] = field(default_factory=lambda: defaultdict(list))
    others: dict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    """The events that are not compared, by kind."""
    cut_short: list[str] = field(default_factory=list)
    """Processes that died without a word."""
    length: int = 0
    kept: dict[str, Path] = field(default_factory=dict)
    """Copies of the files that it wrote at absolute paths."""

    def events(self, kind: str) -> Iterator[Event]:
        return (event for events in self.parts.values() for event in events if event["kind"] == kind)

    @property
    def interwoven(self) -> bool:
        """Whether several processes printed at once, so that their lines may be mixed."""
        printing = (part for part, events in self.parts.items() if any(event.get("raw") for event in events))
        return bool(self.others["renamed"]) or any(part.unordered for part in printing)

    @property
    def steps(self) -> int:
        def steps_in(events: list[Event]) -> int:
            kinds = Counter(event["kind"] for event in events)
            return kinds["step"] or kinds["loss"]

        others = ("", "rank 0")  # the ranks make their steps together
        return sum(steps_in(events) for part, events in self.parts.items() if rank_of(part.process) in others)

    @property
    def tests(self) -> dict[str, Event]:
        """The outcome of each test. Any failure, in its set-up or a subtest too, outranks the rest."""
        causes = {event["name"]: event for event in reversed(self.others["test failure"])}
        outcomes: dict[str, Event] = {}
        for event in self.others["test"]:
            if outcomes.get(name := event["name"], {}).get("outcome") != "failed":
                outcomes[name] = event | causes.get(name, {})
        return outcomes

    def draws(self) -> dict[str, Counter[Site]]:
        """How often each line drew from each stream."""
        streams: dict[str, Counter[Site]] = defaultdict(Counter)
        for event in self.others["draws"]:
            for (stream, path, line), count in event["counts"].items():
                streams[stream][path, line] += count
        return streams

    def losses(self) -> tuple[float, ...]:
        sketches = (event["leaves"][0][1] for event in self.events("loss") if event["leaves"])
        return tuple(float("nan") if item[4] else item[3][0] for item in sketches if item and len(item[3]) == 1)


def rank_of(process: str) -> str:
    """Such as `rank 1`; empty for a process that joined no group."""
    return process.partition("#")[0] if process.startswith("rank ") else ""


def read_trace(run: Execution) -> Trace:
    trace = Trace(run)
    files = ((path.stem, list(_read_events(path))) for path in run.out.glob("*.events"))
    processes = {_last_name(name, events): events for name, events in files if events}
    for process in sorted(processes, key=lambda name: _place_in_line(name, processes)):
        _add_process(trace, process, processes[process])
    _interleave_ranks(trace)
    return trace


def _last_name(name: str, events: list[Event]) -> str:
    return next((event["name"] for event in events if event["kind"] == "renamed"), name)


def _place_in_line(process: str, processes: dict[str, list[Event]]) -> tuple[float, list[int]]:
    """Children follow their parent in the order in which it started them, whichever of them was the first to speak."""
    parent, *births = process.split("+")
    family = (events[0]["time"] for name, events in processes.items() if name.partition("+")[0] == parent)
    return min(family), [int(number) for number in births]


def _interleave_ranks(trace: Trace) -> None:
    """Ranks advance together. So a mistake on one comes before the gradients that it spoils on all."""
    placed = []
    for part, events in trace.parts.items():
        seen: Counter[int] = Counter()
        for event in events if rank_of(part.process) and not part.test else ():
            seen[event["step"]] += event["kind"] != "print"  # which one rank often does alone
            group = part.process.partition("#")[2].rstrip("+")
            placed.append(((int(group), event["step"], seen[event["step"]], part.process, event["order"]), event))
    orders = sorted(event["order"] for _, event in placed)
    for order, (_, event) in zip(orders, sorted(placed, key=lambda item: item[0])):
        event["order"] = order


def _add_process(trace: Trace, process: str, events: list[Event]) -> None:
    parent, forked, _ = process.partition("+")
    test = events[0]["part"]
    for event in events:
        event["order"], event["process"] = trace.length, process
        if event["kind"] in COMPARED:
            trace.length += 1
            trace.parts[Part(rank_of(process) + forked, test) if test else Part(parent + forked)].append(event)
        elif event["kind"] == "part":
            test = event["name"]
        else:
            trace.others[event["kind"]].append(event | {"test": test, "forked": bool(forked)})
    if not forked and not any(event["kind"] == "end" for event in events):
        trace.cut_short.append(process)


def _read_events(path: Path) -> Iterator[Event]:
    with path.open("rb") as stream:
        while True:
            try:
                yield pickle.load(stream, encoding="utf-8", errors="replace")
            except (EOFError, pickle.UnpicklingError):  # the end, or a record that a crash cut off
                return
