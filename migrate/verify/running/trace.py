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

COMPARED = {"call", "state", "loss", "grad", "loose", "step", "saved", "plot", "print"}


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

    def events(self, kind: str) -> Iterator[Event]:
        return (event for events in self.parts.values() for event in events if event["kind"] == kind)

    @property
    def steps(self) -> int:
        def steps_in(events: list[Event]) -> int:
            kinds = Counter(event["kind"] for event in events)
            return kinds["step"] or kinds["loss"]

        return sum(map(steps_in, self.parts.values()))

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


def read_trace(run: Execution) -> Trace:
    trace = Trace(run)
    processes = [(path.stem, events) for path in run.out.glob("*.events") if (events := list(_read_events(path)))]
    for process, events in sorted(processes, key=lambda item: item[1][0]["time"]):
        _add_process(trace, process, events)
    return trace


def _add_process(trace: Trace, process: str, events: list[Event]) -> None:
    parent, forked, _ = process.partition("+")
    test = events[0]["part"]
    for event in events:
        event["order"], event["process"] = trace.length, process
        if event["kind"] in COMPARED:
            trace.length += 1
            trace.parts[Part(forked, test) if test else Part(parent + forked)].append(event)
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
