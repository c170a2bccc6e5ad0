"""A parameter that only one side loads is a difference, even if the command never uses it."""

import math
from collections.abc import Iterator

from migrate.verify.compare.findings import OrderedDifference, difference_at
from migrate.verify.running.trace import Event, Trace
from migrate.words import some


def compare_loads(original: Trace, port: Trace) -> Iterator[OrderedDifference]:
    """Loads pair by their order, and parameters by their places, as a port may rename them."""
    loads = [[event for event in trace.others["loaded"] if not event["forked"]] for trace in (original, port)]
    for ours, theirs in zip(*loads) if len(loads[0]) == len(loads[1]) else ():
        if [each[1] for each in ours["parameters"]] != [each[1] for each in theirs["parameters"]]:
            continue
        for side, other, names in (
            ("original", "port", _left(ours, theirs)),
            ("port", "original", _left(theirs, ours)),
        ):
            if names:
                message = f"the {side} loads values into {some(names, 3)}, and the {other} does not"
                yield OrderedDifference(difference_at(theirs, "parameter", message, names[0]), theirs["order"] - 1)


def _left(loading: Event, other: Event) -> list[str]:
    """What only `loading` changed. The other side may have had those values already."""
    return [
        name
        for (name, _, norm, changed), (_, _, other_norm, also) in zip(loading["parameters"], other["parameters"])
        if changed and not also and math.isfinite(norm) and not math.isclose(norm, other_norm, rel_tol=1e-3)
    ]
