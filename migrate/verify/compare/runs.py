"""Compare two whole runs, part by part."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field

from migrate.verify.compare.added import NewWording
from migrate.verify.compare.files import FileComparison
from migrate.verify.compare.findings import NEVER, UNMATCHED, OrderedDifference, Tally
from migrate.verify.compare.loading import compare_loads
from migrate.verify.compare.names import name_keys
from migrate.verify.compare.schedules import compare_lone_schedule, compare_schedules
from migrate.verify.compare.settings import compare_limits
from migrate.verify.compare.starts import Starts
from migrate.verify.compare.text import TextComparison
from migrate.verify.compare.tolerance import ACROSS_RELEASES, SAME_RELEASE, Series
from migrate.verify.compare.training import TrainingComparison
from migrate.verify.compare.values import ValueComparison, count_finding
from migrate.verify.running.failures import failure_of
from migrate.verify.running.trace import Event, Part, Trace
from migrate.verify.verification import Difference, TestResult

Streams = dict[str, dict[Hashable, list[Event]]]
"""Events by kind and key."""


@dataclass
class Comparison:
    original: Trace
    port: Trace
    total: Tally = field(default_factory=Tally)
    tests: list[TestResult] = field(default_factory=list)

    @property
    def first(self) -> OrderedDifference | None:
        return self.total.first


def compare_runs(
    original: Trace, port: Trace, real: bool, twin: Trace | None = None, realigned: bool = False
) -> Comparison:
    """`twin` is a second run of the original, which shows what varies by itself."""
    comparison = Comparison(original, port)
    sound = not failure_of(original) and not failure_of(port)
    complete = sound and not (original.run.stopped and port.run.stopped)
    tallies: dict[str, Tally] = defaultdict(Tally)
    relative, wording = ACROSS_RELEASES if real else SAME_RELEASE, NewWording(original.run.root, port.run.root)
    file_key = name_keys(_saved_names(original), _saved_names(twin) if twin else None)
    for part in dict.fromkeys([*original.parts, *port.parts]):
        sides = [trace.parts.get(part, []) if trace else [] for trace in (original, port, twin)]
        values = ValueComparison(tallies[part.test], relative, complete, Starts(*sides[:2]))
        streams = [_streams(side, file_key) for side in sides]
        _compare_part(values, streams, realigned)
        TextComparison(values.tally, complete, wording).compare([_printed(side, part) for side in streams])
    tallies[""].findings += compare_loads(original, port)
    comparison.total.add(tallies[""])
    outcomes = port.tests
    for name, before in original.tests.items():
        comparison.tests.append(_judge_test(comparison, name, before, outcomes.get(name), tallies[name]))
    for name, after in outcomes.items():
        if after["outcome"] == "failed" and not any(test.name == name for test in comparison.tests):
            comparison.tests.append(_judge_test(comparison, name, {"outcome": "passed"}, after, Tally()))
    traces, text = [original, port, *filter(None, [twin])], TextComparison(comparison.total, complete, wording)
    if not comparison.tests:  # a test runner's own output is no result
        text.compare_raw_output(traces)
    if sound and all(test.status != "failed before" for test in comparison.tests):
        starts = Starts(*(list(trace.events("state")) for trace in (original, port)))
        FileComparison(ValueComparison(comparison.total, relative, complete, starts), text, traces, real).compare()
    return comparison


def _saved_names(trace: Trace) -> list[str | None]:
    return [event["path"] for event in trace.events("saved")]


def _printed(streams: Streams, part: Part) -> list[Event]:
    lines = streams["print"][None]
    return sorted(lines, key=lambda line: line["text"]) if part.unordered else lines


def _judge_test(comparison: Comparison, name: str, before: Event, after: Event | None, tally: Tally) -> TestResult:
    if before["outcome"] == "failed":
        passes = after and after["outcome"] == "passed"
        return TestResult(name, "failed before", before["message"] + (" (it passes in the port)" if passes else ""))
    if before["outcome"] == "skipped" and not (after and after["outcome"] == "failed"):
        return TestResult(name, "skipped")
    if after is None or after["outcome"] != "passed":
        if after is None and comparison.port.run.stopped:
            return TestResult(name, "skipped")
        failed = after is not None and after["outcome"] == "failed"
        detail = after["message"] if after and failed else "the port does not run it"
        path, line = (after and after["site"]) or (None, None)
        difference = Difference("failure", f"{name} is broken by the port: {detail}", path, line)
        comparison.total.findings.append(OrderedDifference(difference, after["order"] if after and failed else NEVER))
        return TestResult(name, "broken", detail, difference)
    if tally.doubts and not tally.first:
        return TestResult(name, "inconclusive", tally.doubts[0])
    comparison.total.add(tally)
    comparison.total.agreed += 1
    if tally.first:
        return TestResult(name, "differs", tally.first.difference.message, tally.first.difference)
    return TestResult(name, "equivalent")


def _streams(events: list[Event], file_key: Callable[[str | None], str]) -> Streams:
    streams: Streams = defaultdict(lambda: defaultdict(list))
    for event in events:
        kind, key = event["kind"], event.get("key")
        if kind == "saved":
            key = file_key(event["path"])
        elif kind in ("state", "plot"):
            key = key or event["name"], event.get("moment")
        elif kind in ("step", "loose", "schedule"):
            key = key, event["process"].partition("+")[2]
        streams[kind][key].append(event)
    return streams


def _paired(sides: list[Streams], kind: str) -> Iterator[tuple[Series, list[Event]]]:
    """Pair by key. A renamed module or a changed optimizer pairs with what the other side has left."""
    ours, theirs, twins = (side[kind] for side in sides)
    left = [key for key in theirs if key not in ours]
    for key, events in ours.items():
        match = key if key in theirs else next((other for other in left if _alike(kind, key, other)), None)
        if match in left:
            left.remove(match)
        yield Series(events, twins.get(key, [])), theirs.get(match, []) if match is not None or key is None else []
    for key in left:
        yield Series([]), theirs[key]


def _alike(kind: str, first: Hashable, second: Hashable) -> bool:
    if kind != "call":
        return kind == "step"
    assert isinstance(first, tuple) and isinstance(second, tuple)
    return first[1].isdigit() and second[1].isdigit() and (first[0] == second[0] or first[1] == second[1])


def _compare_part(values: ValueComparison, sides: list[Streams], realigned: bool) -> None:
    tally, complete = values.tally, values.complete
    stepped = bool(sides[0]["step"])
    _compare_calls(values, list(_paired(sides, "call")))
    for series, port in _paired(sides, "loss"):
        # A port may add two losses up before one backward pass: then the gradients must tell.
        if len(series.original) == len(port) or not stepped or _same_rhythm(series, port):
            values.compare(series, port, strict=True)
    for series, port in _paired(sides, "saved"):
        values.compare(series, port, strict=True)
    for kind in ("grad", "plot", "state"):
        for series, port in _paired(sides, kind):
            if series.original and port and (complete or port[0].get("moment") != "final"):
                values.compare(series, port, strict=False)
    _compare_training(TrainingComparison(tally, values.relative, complete, realigned), sides)
    compare_limits(tally, sides[0]["clip"][None], sides[1]["clip"][None], stepped)
    _compare_schedules(tally, sides, complete)


def _compare_schedules(tally: Tally, sides: list[Streams], complete: bool) -> None:
    trained, scheduled = (
        [{events[0]["key" if kind == "step" else "optimizer"] for events in side[kind].values()} for side in sides[:2]]
        for kind in ("step", "schedule")
    )
    for series, port in _paired(sides, "schedule"):
        event = (series.original or port)[0]
        if series.original and port:
            if event["step"] == port[0]["step"]:
                compare_schedules(tally, event, port[0], complete)
        elif event["optimizer"] in (trained[0] & trained[1]) - (scheduled[0] & scheduled[1]):
            compare_lone_schedule(tally, event, in_port=bool(port))


def _same_rhythm(series: Series, port: list[Event]) -> bool:
    return all(ours["step"] == theirs["step"] for ours, theirs in zip(series.original, port))


def _compare_calls(values: ValueComparison, pairs: list[tuple[Series, list[Event]]]) -> None:
    """A module without parameters may have become a function; one with parameters must be called alike."""
    restructured = any(not series.original and port[0]["key"][1].isdigit() for series, port in pairs)
    for series, port in pairs:
        if not series.original:
            continue
        has_parameters = series.original[0]["key"][1].isdigit()
        if port:
            values.compare(series, port, strict=has_parameters)
        elif has_parameters and restructured:
            values.tally.excused[UNMATCHED] += 1
            values.tally.notes.append(f"The port calls other modules in place of {series.original[0]['name']}.")
        elif has_parameters and values.complete:
            values.tally.findings.append(count_finding(series.original[0], [], len(series.original), 0))


def _compare_training(training: TrainingComparison, sides: list[Streams]) -> None:
    stepped = [any(side["step"].values()) for side in sides[:2]]
    by_hand = [sum(map(len, side["loose"].values())) > 1 for side in sides[:2]]
    if stepped[0] != stepped[1] and by_hand[stepped.index(False)]:
        training.tally.notes.append(
            "Only one side uses an optimizer, so gradients and updates show only in the losses."
        )
        return
    for series, port in _paired(sides, "step"):
        training.compare(series, port, all_needed=True)
    for series, port in _paired(sides, "loose"):
        _compare_loose(training, series, port, stepped[0])


def _compare_loose(training: TrainingComparison, series: Series, port: list[Event], stepped: bool) -> None:
    """Where an optimizer trains, a gradient outside its parameters may be one that nothing reads."""
    if not stepped or len(series.original) == len(port) or not training.complete and _same_rhythm(series, port):
        training.compare(series, port, all_needed=not stepped)
    if not stepped and training.complete and series.original and not port:
        difference = Difference("gradient", "the original's backward pass leaves gradients, and the port's none")
        training.tally.findings.append(OrderedDifference(difference, NEVER))
