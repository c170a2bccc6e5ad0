"""Compare schedulers by their arguments, and by the rates that they would set after the run has ended."""

import math
from collections.abc import Sequence
from typing import Any

from migrate.verify.compare.findings import SCHEDULER, OrderedDifference, Tally, difference_at
from migrate.verify.running.trace import Event
from migrate.words import count

RELATIVE = 1e-6
OF_A_METRIC = 1e-3
"""For `best`, the best value that a scheduler has been given."""

Rates = Sequence[Sequence[float]]


def compare_schedules(tally: Tally, original: Event, port: Event, complete: bool) -> None:
    """A faithful port may need other arguments: where it steps its scheduler at another time, or more often."""
    original = _counted_like(port, original)
    same_pace = abs(original["moves"] - port["moves"]) <= 1
    changed = _changed_argument(original, port) if original["name"] == port["name"] else None
    foreseen = bool(original["rates"] and port["rates"]) and len(original["rates"][0]) == len(port["rates"][0])
    ahead = _rate_ahead(original, port) if foreseen and (same_pace or _is_same_scheduler(original, port)) else None
    made_up_for = original["position"] != port["position"] and foreseen and not ahead
    message = changed if changed and not made_up_for else ahead
    ends = original["end"], port["end"]
    alike = complete and original["name"] == port["name"] and original["position"] == port["position"]
    if not message and alike and ends[0]["position"] == ends[1]["position"]:
        message = _changed_argument(original | ends[0], port | ends[1])
    if message:
        difference = difference_at(port, "setting", message, port["name"])
        tally.findings.append(OrderedDifference(difference, port["order"]))
    elif alike and not port["moves"] and ends[0]["position"] != port["position"] == ends[1]["position"]:
        tally.doubts.append(
            f"only the original steps its {port['name']}, which a run of two epochs would put to the test"
        )
    else:
        tally.agreed += 1


def _counted_like(port: Event, original: Event) -> Event:
    """A scheduler that follows a metric used to count its steps from -1, which changes none of its rates."""
    if "best" not in original["settings"] or port["position"] is None or original["position"] != port["position"] - 1:
        return original
    end = original["end"] | {"position": original["end"]["position"] + 1}
    return original | {"position": port["position"], "end": end}


def compare_lone_schedule(tally: Tally, event: Event, in_port: bool) -> None:
    """The other side may set its rates by hand. A port that has not been seen to do so may have lost the schedule."""
    if in_port or event["acted"]:
        tally.excused[SCHEDULER] += 1
    else:
        tally.doubts.append(f"only the original has a {event['name']}, and the run ended before it changed a rate")


def _is_same_scheduler(original: Event, port: Event) -> bool:
    return original["name"] == port["name"] and bool(port["settings"]) and not _changed_argument(original, port)


def _changed_argument(original: Event, port: Event) -> str | None:
    for name, theirs in port["settings"].items():
        ours = original["settings"].get(name, theirs)
        if not _same(ours, theirs, OF_A_METRIC if name == "best" else RELATIVE):
            return f"{port['name']}'s {name} is {_show(theirs)} in the port and {_show(ours)} in the original"
    return None


def _same(ours: Any, theirs: Any, relative: float) -> bool:
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(_same(*pair, relative) for pair in zip(ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=relative) or math.isnan(ours) and math.isnan(theirs)
    return bool(ours == theirs)


def _show(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_show, value))}]"
    return f"{value:.7g}" if isinstance(value, float) else repr(value)


def _rate_ahead(original: Event, port: Event) -> str | None:
    """An old scheduler that was never stepped stands one step back, and the port may yet skip a step to match."""
    ours, theirs = original["rates"], port["rates"]
    gap = _first_gap(ours, theirs)
    if gap is None or (original["position"] == -1 and _first_gap(ours[1:], theirs) is None):
        return None
    steps, rates = gap
    return (
        f"after {count(steps, 'more step')} of {port['name']}, the learning rate would be {rates[1]:.7g} in the port"
        f" and {rates[0]:.7g} in the original"
    )


def _first_gap(original: Rates, port: Rates) -> tuple[int, tuple[float, float]] | None:
    floor = RELATIVE * 1e-3 * max(map(max, original))
    for steps, groups in enumerate(zip(original, port)):
        for rates in zip(*map(sorted, groups)):
            if not math.isclose(*rates, rel_tol=RELATIVE, abs_tol=floor):
                return steps, rates
    return None
