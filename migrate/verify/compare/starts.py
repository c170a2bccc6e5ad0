"""Hold slow state, such as a moving average of the weights, to its change: beside its value that is next to nothing."""

from collections import defaultdict
from collections.abc import Sequence

from migrate.verify.compare.tolerance import Sketch
from migrate.verify.probe.measure import distance
from migrate.verify.running.trace import Event

OF_THE_CHANGE = 0.01
ROUNDINGS = 4


class Starts:
    """The parameters that training began with, from which such state starts too."""

    def __init__(self, original: Sequence[Event] = (), port: Sequence[Event] = ()) -> None:
        self._original, self._port = _by_shape(original), _by_shape(port)

    def allowance(self, value: Sketch, steps: int) -> float:
        """For a tensor of the original's. Each step may have added a rounding error."""
        if not steps or not value[1] or value[0] not in self._original or value[0] not in self._port:
            return float("inf")
        change, start = self._nearest(value)
        apart = min(distance(start, other) for other in self._port[value[0]])
        return OF_THE_CHANGE * change + 2 * apart + (ROUNDINGS + steps / 2) * value[1] * value[2]

    def describe(self, original: Sketch, port: Sketch) -> str:
        """The rest of a sentence that begins with the tensor's name."""
        change, start = self._nearest(original)
        share = distance(original, port) / max(change, distance(port, start), 1e-300)
        return f"differs by {100 * share:.3g} % of its change since training began"

    def _nearest(self, value: Sketch) -> tuple[float, Sketch]:
        return min((distance(value, start), start) for start in self._original[value[0]])


def _by_shape(events: Sequence[Event]) -> dict[tuple[int, ...], set[Sketch]]:
    starts = defaultdict(set)
    for event in events:
        if event["kind"] == "state" and event["moment"] == "initial" and event["step"] <= 1:
            for _, sketch, _ in event["leaves"]:
                if sketch and sketch[2]:
                    starts[sketch[0]].add(sketch)
    return starts
