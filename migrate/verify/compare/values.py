"""Compare series of module outputs, losses, module states, plotted data and saved objects."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from migrate.verify.compare.chance import same_but_for_chance
from migrate.verify.compare.findings import NAN, NEVER, NOISY, VARYING, Excuse, OrderedDifference, Tally, difference_at
from migrate.verify.compare.names import same_name
from migrate.verify.compare.starts import Starts
from migrate.verify.compare.tokens import same_text
from migrate.verify.compare.tolerance import MOST_NOISE, Gap, Series, allowance, judge
from migrate.verify.probe.measure import distance, is_void
from migrate.verify.running.trace import Event
from migrate.words import count

SMALLEST = 1e-7
"""What cancellation leaves of numbers near 1."""
REORDERING = 4
MOST_SKIPPED = 256
KINDS = {"call": "output", "state": "parameter", "grad": "gradient", "saved": "file", "plot": "output"}


@dataclass
class ValueComparison:
    tally: Tally
    relative: float
    complete: bool
    """Whether both runs came to their end, so that a missing event means something."""
    starts: Starts = field(default_factory=Starts)

    def compare(self, series: Series, port: Sequence[Event], strict: bool) -> None:
        """Match each of the port's events with one of the original's, a few places apart at most.

        A repeated value needs no partner. Unless `strict`, the side with more events may have others to spare.
        """
        original = series.original
        spare = 0 if strict else len(port) - len(original)
        reach = REORDERING + (min(abs(len(port) - len(original)), MOST_SKIPPED) if self.complete else 0)
        used: set[int] = set()
        first = latest = 0
        for event in port:
            ahead = [*range(first, min(first + REORDERING, latest)), *range(latest, latest + reach + 1)]
            free = [index for index in ahead if index < len(original) and index not in used]
            index = next((index for index in free if not self._differ(series, index, event)), None)
            if index is not None:
                self._agree(original[index], event)
                used.add(index)
                latest = max(latest, index)
                while first in used:
                    first += 1
            elif spare > 0:
                spare -= 1
            elif len(port) <= len(original) or not self._repeats(series, latest, event):
                self._report(series, free, event)
                return
        self._doubt_if_void([original[index] for index in sorted(used)])
        if strict and self.complete:
            self._check_all_matched(series, port, used)

    def _doubt_if_void(self, events: list[Event]) -> None:
        """A NaN now and then is excused. A series that ends in them, or is mostly made of them, hides any mistake."""
        void = [event for event in events if _void_leaf(event) is not None]
        if void and (void[-1] is events[-1] or len(void) > len(events) / 2):
            when = f" after {count(void[0]['step'], 'step')}" if void[0]["step"] else ""
            label = _label(void[0], _void_leaf(void[0]) or "")
            self.tally.doubts.append(f"{label} is not a number on both sides{when}, which would hide any mistake")

    def _repeats(self, series: Series, latest: int, event: Event) -> bool:
        recent = range(max(0, latest - REORDERING), min(latest + 1, len(series.original)))
        return any(not self._differ(series, index, event) for index in recent)

    def _check_all_matched(self, series: Series, port: Sequence[Event], used: set[int]) -> None:
        for index, event in enumerate(series.original):
            if index not in used and (event["kind"] == "saved" or not self._repeats(series, index - 1, event)):
                later = [other for other in port if other["step"] >= event["step"]]
                self.tally.findings.append(count_finding(event, later or port, len(series.original), len(port)))
                return

    def _report(self, series: Series, free: list[int], event: Event) -> None:
        if free:
            index = next((index for index in free if series.original[index]["step"] == event["step"]), free[0])
            outer = self._differ(series, index, event)
            assert outer
            original = series.original[index]
            finding = _other_mode(original, event) or self._other_input(series, index, event)
            # Only the twin of the outer call can tell whether this is chance.
            finding = finding or self._locate(original, event) or outer
            self.tally.findings.append(replace(finding, unrepeatable=outer.unrepeatable, excess=outer.excess))
        elif self.complete:
            message = f"the port has one more {_noun(event)} than the original's {len(series.original)}"
            self.tally.findings.append(
                OrderedDifference(difference_at(event, "count", message, _name(event)), event["order"])
            )

    def _other_input(self, series: Series, index: int, port: Event) -> OrderedDifference | None:
        """No layer is to blame if the module was given other values."""
        sides = [[_inputs(event) for event in side[index : index + 1]] for side in (series.original, series.twin)]
        given = _inputs(port)
        return self._differ(Series(*sides), 0, given) if _leaves(given).keys() == _leaves(sides[0][0]).keys() else None

    def _locate(self, original: Event, port: Event) -> OrderedDifference | None:
        """The first call within a module's call that differs."""
        ours, theirs = defaultdict(list), port.get("details") or []
        for inner in original.get("details") or []:
            ours[inner["key"]].append(inner)
        counts, seen = Counter(inner["key"] for inner in theirs), Counter[Any]()
        for inner in theirs:
            key = inner["key"]
            event = {name: port[name] for name in ("kind", "order", "step")} | inner
            if len(ours[key]) == counts[key] and (finding := self._differ(Series(ours[key]), seen[key], event)):
                return finding
            seen[key] += 1
        return None

    def _agree(self, original: Event, port: Event) -> None:
        ours = {path: (value, tracked) for path, value, tracked in original["leaves"]}
        for path, value, tracked in port["leaves"]:
            if value is None or path not in ours:
                continue
            if excuse := self._excuse(ours[path][0], value, port):
                self.tally.excused[excuse] += 1
            self.tally.agreed += excuse not in (NAN, VARYING)
            if isinstance(value, tuple) and isinstance(other := ours[path][0], tuple) and value[3] != other[3]:
                self.tally.inexact_from = min(self.tally.inexact_from, port["order"] if excuse != VARYING else NEVER)
            if tracked and not ours[path][1] and port["kind"] in ("call", "saved"):
                message = f"the port builds an autograd graph for {_label(port, path)}, and the original does not"
                self.tally.findings.append(
                    OrderedDifference(difference_at(port, "graph", message, _name(port)), port["order"])
                )

    def _excuse(self, ours: Any, theirs: Any, port: Event) -> Excuse | None:
        """Of two values that were let pass."""
        if is_void(theirs):
            return NAN
        if isinstance(ours, str) and isinstance(theirs, str):
            return None if same_text(ours, theirs) else VARYING
        if not isinstance(ours, tuple) or not isinstance(theirs, tuple) or ours == theirs:
            return None
        if distance(ours, theirs) <= self._allowance(ours, theirs, port):
            return None
        rounding = ours[1] and distance(ours, theirs) <= MOST_NOISE * ours[2]
        return VARYING if port["kind"] == "saved" and math.prod(ours[0]) == 1 and not rounding else NOISY

    def _is_slow(self, ours: Any, theirs: Any, event: Event) -> bool:
        kept = event.get("kind") in ("saved", "state")
        return kept and self.starts.allowance(ours, event["step"]) < allowance(ours, theirs, self.relative)

    def _allowance(self, ours: Any, theirs: Any, event: Event) -> float:
        slow = self._is_slow(ours, theirs, event)
        allowed = self.starts.allowance(ours, event["step"]) if slow else allowance(ours, theirs, self.relative)
        return float(allowed + (SMALLEST if ours[1] or theirs[1] else 0) + ours[1] * event.get("terms", 0))

    def _differ(self, series: Series, index: int, port: Event) -> OrderedDifference | None:
        original = series.original[index]
        if finding := _other_mode(original, port) or _other_name(series, index, port):
            return finding
        if original["leaves"] == port["leaves"]:
            return None
        ours, theirs = _leaves(original), _leaves(port)
        kind = KINDS.get(port["kind"]) or str(port["kind"])
        for path in theirs | ours:
            if path in ours and path in theirs:
                gap = self._gap(series, index, path, ours[path], theirs[path])
            elif kind == "file" and "?" not in path:
                gap = f"is missing in the {'port' if path in ours else 'original'}"
            else:
                gap = None
            if isinstance(gap, str):
                return OrderedDifference(
                    difference_at(port, kind, f"{_label(port, path)} {gap}", _name(port, path)), port["order"]
                )
            if gap:
                slow = gap.size and self._is_slow(gap.original, gap.port, original)
                words = self.starts.describe(gap.original, gap.port) if slow else gap.describe()
                message = f"{_label(port, path)} {words}"
                difference = difference_at(port, kind, message, _name(port, path), gap.size)
                return OrderedDifference(difference, port["order"], gap.excess, gap.unrepeatable)
        return None

    def _gap(self, series: Series, index: int, path: str, ours: Any, theirs: Any) -> Gap | str | None:
        if ours is None or theirs is None:
            return None
        if isinstance(ours, str) or isinstance(theirs, str):
            twin = _leaves(series.twin[index]).get(path) if index < len(series.twin) else None
            both = isinstance(ours, str) and isinstance(theirs, str)
            if both and (same_text(ours, theirs) or isinstance(twin, str) and same_but_for_chance(ours, twin, theirs)):
                return None
            return "holds other text than in the original"
        saved, elements = series.original[index].get("kind") == "saved", math.prod(ours[0])
        if saved and elements > 1 and ours[1] != theirs[1]:
            return "has another dtype than in the original"
        allowed = self._allowance(ours, theirs, series.original[index])
        gap = judge(ours, theirs, allowed, lambda: series.noise(index, lambda event: _leaves(event).get(path)))
        # A saved number that varies is a time or a process id.
        return None if gap and gap.unrepeatable and saved and elements == 1 else gap


def _other_mode(original: Event, port: Event) -> OrderedDifference | None:
    """Where a layer that has modes became a function, only a module that is wholly in the other mode is sure."""
    ours, theirs = original.get("training", ()), port.get("training", ())
    if ours == theirs or not ours or not theirs or (len(ours) != len(theirs) and set(ours) & set(theirs)):
        return None
    if len(ours) == len(theirs) and sum(ours) == sum(theirs):
        return None
    message = f"{_name(port)} is called {_mode(theirs)} in the port and {_mode(ours)} in the original"
    return OrderedDifference(difference_at(port, "setting", message, f"{_name(port)}.training"), port["order"])


def _mode(flags: Sequence[bool]) -> str:
    if all(flags) or not any(flags):
        return "in training mode" if flags[0] else "in evaluation mode"
    return f"with {sum(flags)} of {len(flags)} layers in training mode"


def _other_name(series: Series, index: int, port: Event) -> OrderedDifference | None:
    ours, twin = (
        series.original[index].get("path"),
        series.twin[index].get("path") if index < len(series.twin) else None,
    )
    if same_name(ours, port.get("path"), twin):
        return None
    message = f"the port saves {port['path']} where the original saves {ours}"
    return OrderedDifference(difference_at(port, "file", message, port["path"]), port["order"], 1.0)


def _inputs(call: Event) -> Event:
    facts = {name: call.get(name) for name in ("name", "site", "step", "order")}
    return facts | {"kind": "input", "leaves": call.get("inputs", [])}


def _void_leaf(event: Event) -> str | None:
    """A lone NaN among other results, such as a score that is not defined, does not count."""
    for path, value, _ in event["leaves"]:
        if isinstance(value, tuple) and event["kind"] == "loss" and value[4]:
            return str(path)
        if is_void(value) and (math.prod(value[0]) > 1 or event["kind"] == "call" and len(event["leaves"]) == 1):
            return str(path)
    return None


def count_finding(example: Event, port: Sequence[Event], in_original: int, in_port: int) -> OrderedDifference:
    """`port` begins with the event nearest to where the two part, if the port has any."""
    message = f"{_noun(example)}: {in_port} in the port, {in_original} in the original"
    where: Event = port[0] if port else example | {"site": None}
    return OrderedDifference(
        difference_at(where, "count", message, _name(example)), where["order"] + 1 if port else 1 << 61
    )


def _leaves(event: Event) -> dict[str, Any]:
    if "by_path" not in event:
        event["by_path"] = {path: value for path, value, _ in event["leaves"]}
    return event["by_path"]


def _name(event: Event, path: str = "") -> str:
    name = event.get("name") or event.get("path") or "object"
    return name + ("." if event["kind"] == "state" and path else "") + path.replace("?", "")


def _noun(event: Event) -> str:
    nouns = {"call": f"call of {_name(event)}", "saved": f"save to {_name(event)}", "loss": "backward pass"}
    return nouns.get(event["kind"], f"step of {_name(event)}" if event["kind"] == "step" else _name(event))


def _label(event: Event, path: str) -> str:
    prefixes = {"call": "the output of ", "loss": "the ", "grad": "the result of ", "saved": "the saved "}
    prefixes["input"] = "the input of "
    prefix = {"initial": "the initial ", "final": "the final "}.get(event.get("moment", ""), "")
    prefix = "" if event.get("moment") == "initial" and event["step"] > 1 else prefix
    return prefixes.get(event["kind"], prefix) + _name(event, path)
