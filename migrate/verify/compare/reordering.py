"""Find layers that the port builds in another order, and so gives each other's random start."""

from collections import defaultdict
from collections.abc import Iterator

from migrate.verify.running.trace import Event, Trace

Stream = tuple[str, int, str]
"""The test, the seed that the program set, and the kind and size of draw."""


def reordered_draws(original: Trace, port: Trace) -> list[tuple[str, int, str, int, int]]:
    """The probe's `reordered` setting. It only permutes the port's draws, which its own initialisers still scale."""
    wanted: dict[Stream, dict[int, int]] = defaultdict(dict)
    for ours, theirs in _same_modules(original, port):
        for name, draw in theirs["draws"].items():
            other = ours["draws"].get(name)
            if draw and other and draw[:3] == other[:3] and other[3] not in wanted[draw[:3]].values():
                wanted[draw[:3]].setdefault(draw[3], other[3])
    moves = []
    for stream, numbers in wanted.items():
        displaced, free = set(numbers.values()) - numbers.keys(), numbers.keys() - set(numbers.values())
        permutation = numbers | dict(zip(sorted(displaced), sorted(free)))
        moves += [(*stream, number, other) for number, other in permutation.items() if number != other]
    return sorted(moves)


def _same_modules(original: Trace, port: Trace) -> Iterator[tuple[Event, Event]]:
    for part, events in port.parts.items():
        ours, theirs = _first_states(original.parts.get(part, [])), _first_states(events)
        for size, states in theirs.items():
            yield from zip(ours[size], states)


def _first_states(events: list[Event]) -> dict[str, list[Event]]:
    """By their count of parameters, in the order of their first calls."""
    states = defaultdict(list)
    for event in events:
        if event["kind"] == "state" and event["moment"] == "initial":
            states[event["key"][1]].append(event)
    return states
