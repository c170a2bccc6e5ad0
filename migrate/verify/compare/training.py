"""Compare optimizer settings, gradients and parameter updates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from migrate.verify.compare.findings import KINKED, NAN, NOISY, OrderedDifference, Tally, difference_at
from migrate.verify.compare.settings import compare_clipping, compare_settings, groups_of, name_of
from migrate.verify.compare.tolerance import Gap, Series, Sketch, allowance, judge
from migrate.verify.compare.values import count_finding
from migrate.verify.probe.measure import distance, is_void, label_of, pair_up
from migrate.verify.running.trace import Event, Site
from migrate.words import count

GRADIENT_FACTOR = 5
"""Gradients and updates carry the rounding of the whole forward and backward pass."""
GRADIENT_FLOOR = 1e-6
"""Of the step's largest gradient: a bias in front of BatchNorm has nothing but noise for a gradient."""
UPDATE_ROUNDINGS = 4
KINK_SIZE, KINK_SHARE = 0.05, 0.05

QUANTITIES = {
    "value": ("parameter", "{}"),
    "moved": ("update", "the change in {} since the last step"),
    "gradient": ("gradient", "the gradient of {}"),
    "update": ("update", "the update of {}"),
}


@dataclass
class TrainingComparison:
    tally: Tally
    relative: float
    complete: bool
    realigned: bool

    def compare(self, series: Series, port: Sequence[Event], all_needed: bool) -> None:
        """With `all_needed`, a gradient that only one side has is a difference."""
        kinks: list[OrderedDifference] = []
        allowed = max(1, KINK_SHARE * len(port))
        groups: dict[tuple[int, int], str] = {}
        for index, (ours, theirs) in enumerate(zip(series.original, port)):
            pairs = _pair(ours["parameters"], theirs["parameters"])
            items = [(ours["parameters"][i], theirs["parameters"][j]) for i, j in pairs]
            groups = groups_of(items) or groups  # late steps come without their parameters
            findings = [*compare_settings(ours, theirs, groups), *compare_clipping(theirs, items)]
            findings += self._parameters(series, index, theirs, pairs, all_needed)
            real = [finding for finding in findings if not self._may_be_kink(finding)]
            kinks += findings[:1]
            if real or len(kinks) > allowed:
                self.tally.findings.append(real[0] if real else kinks[0])
                return
        self.tally.excused[KINKED] += len(kinks)
        self._doubt_if_void(series.original[: len(port)])
        counts = len(series.original), len(port)
        if self.complete and counts[0] != counts[1] and (port or series.original)[0]["kind"] == "step":
            example = (port or series.original)[0]
            self.tally.findings.append(count_finding(example, port[counts[0] :] or port[-1:], *counts))

    def _doubt_if_void(self, events: Sequence[Event]) -> None:
        """Parameters that are NaN stay so. A gradient that is NaN may be one that the program skips."""
        for event in events:
            if item := next((item for item in event["parameters"] if is_void(item["value"])), None):
                when = count(event["step"], "step")
                self.tally.doubts.append(
                    f"{name_of(item)} is not a number on both sides after {when}, which would hide any mistake"
                )
                return

    def _agree(self, items: Sequence[Event]) -> None:
        void = sum(is_void(item["value"]) or is_void(item["gradient"]) for item in items)
        self.tally.agreed += len(items) - void
        self.tally.excused[NAN] += void

    def _may_be_kink(self, finding: OrderedDifference) -> bool:
        """Needs rounding differences in the forward pass, and re-aligning to keep it from spreading."""
        slight = finding.difference.kind == "gradient" and (finding.difference.size or 1) < KINK_SIZE
        return slight and self.realigned and self.tally.inexact_from < finding.order

    def _parameters(
        self, series: Series, index: int, port: Event, pairs: list[tuple[int, int]], all_needed: bool
    ) -> Iterator[OrderedDifference]:
        ours, theirs = series.original[index]["parameters"], port["parameters"]
        if ours == theirs:
            self._agree(ours)
            return
        largest = _largest_gradient(ours)
        for quantity, (kind, wording) in QUANTITIES.items():
            for i, j in pairs:
                if gap := self._gap(series, index, i, theirs[j], quantity, largest):
                    name = name_of(theirs[j])
                    message = f"{wording.format(name)} {gap.describe()}"
                    site = self._gradient_site(port, ours[i], theirs[j]) if kind == "gradient" else None
                    difference = difference_at(port, kind, message, name, gap.size, site)
                    yield OrderedDifference(difference, port["order"], gap.excess, gap.unrepeatable)
        self._agree([ours[i] for i, _ in pairs])
        if any(ours[i][key] != theirs[j][key] for i, j in pairs for key in ("value", "gradient")):
            self.tally.inexact_from = min(self.tally.inexact_from, port["order"] + 1)
        if all_needed:
            yield from _unpaired(port, ours, {i for i, _ in pairs}, "original")
            yield from _unpaired(port, theirs, {j for _, j in pairs}, "port")

    def _gradient_site(self, port: Event, ours: Event, theirs: Event) -> Site | None:
        """The backward pass, unless the gradient was right after it and was spoilt on its way to the step."""
        fresh = ours.get("fresh"), theirs.get("fresh")
        if all(fresh) and distance(*fresh) <= allowance(*fresh, self.relative * GRADIENT_FACTOR):
            return theirs["clip_site"]
        return port.get("backward")

    def _gap(self, series: Series, index: int, i: int, item: Event, quantity: str, largest: float) -> Gap | None:
        own = series.original[index]["parameters"][i]
        ours, theirs = own.get(quantity), item.get(quantity)
        if quantity == "gradient" and (ours or theirs):
            ours, theirs = ours or _zeros(theirs), theirs or _zeros(ours)
        if not ours or not theirs:
            return None
        allowed = allowance(ours, theirs, self.relative * (1 if quantity == "value" else GRADIENT_FACTOR))
        if quantity == "gradient":
            allowed += GRADIENT_FLOOR * max(largest, self._at_start(series))
        elif quantity != "value":
            allowed += UPDATE_ROUNDINGS * own["value"][1] * own["value"][2]

        def pick(event: Event) -> Sketch | None:
            return event["parameters"][i].get(quantity) if i < len(event["parameters"]) else None

        gap = judge(ours, theirs, allowed, lambda: series.noise(index, pick), largest * (quantity == "gradient"))
        self.tally.excused[NOISY] += not gap and distance(ours, theirs) > allowed
        return gap

    def _at_start(self, series: Series) -> float:
        """A net that has converged gets its gradients from `1 - p`, whose rounding error does not shrink with them."""
        return min(1.0, _largest_gradient(series.original[0]["parameters"])) if self.realigned else 0.0


def _largest_gradient(items: list[Event]) -> float:
    return max((item["gradient"][2] for item in items if item["gradient"]), default=0.0)


def _zeros(like: Sketch) -> Sketch:
    return like[0], like[1], 0.0, (0.0,) * len(like[3]), 0


def _pair(ours: list[Event], theirs: list[Event]) -> list[tuple[int, int]]:
    readable = [[index for index, item in enumerate(side) if item["value"]] for side in (ours, theirs)]
    if ours == theirs:
        return list(zip(*readable))
    labels = [[label_of(side[n]) for n in kept] for side, kept in zip((ours, theirs), readable)]
    return [(readable[0][i], readable[1][j]) for i, j in pair_up(*labels)]


def _unpaired(port: Event, items: list[Event], paired: set[int], side: str) -> Iterator[OrderedDifference]:
    quantity = "update" if port["kind"] == "step" else "gradient"
    for index, item in enumerate(items):
        if index not in paired and item.get(quantity) and item[quantity][2]:
            message = f"only the {side} has {'an' if quantity == 'update' else 'a'} {quantity} for {name_of(item)}"
            yield OrderedDifference(difference_at(port, quantity, message, name_of(item), 1.0), port["order"])
