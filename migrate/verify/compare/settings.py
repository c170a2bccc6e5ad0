"""Compare what optimizers and clipping are told: a wrong setting may change nothing that a short run shows."""

import math
from collections.abc import Iterable, Iterator, Sequence

from migrate.verify.compare.findings import CLIPPING, OrderedDifference, Tally, difference_at
from migrate.verify.running.trace import Event, Site

CLIPPING_RELATIVE = 1e-4

Pairs = Sequence[tuple[Event, Event]]
"""Each parameter of the original with the port's."""


def name_of(item: Event) -> str:
    return item["name"] or f"a tensor of shape {item['value'][0]}"


def groups_of(pairs: Pairs) -> dict[tuple[int, int], str]:
    """The groups that hold a trained parameter on each side, however they are laid out, with that parameter's name."""
    trained = (pair for pair in reversed(pairs) if any(item.get("update") and item["update"][2] for item in pair))
    return {(ours["group"], theirs["group"]): name_of(theirs) for ours, theirs in trained if "group" in ours}


def compare_settings(original: Event, port: Event, groups: dict[tuple[int, int], str]) -> Iterator[OrderedDifference]:
    sides: list[list[dict[str, float]]] = [event.get("settings", []) for event in (original, port)]
    if len(sides[0]) == len(sides[1]) == 1:
        groups = {(0, 0): ""}
    for (i, j), parameter in sorted(groups.items()):
        ours, theirs = (dict(enumerate(side)).get(index, {}) for side, index in zip(sides, (i, j)))
        for name in (name for name in ours if name in theirs):
            if not math.isclose(ours[name], theirs[name], rel_tol=1e-6, abs_tol=1e-15 * (name == "lr")):
                label = f"{port['name']}'s {name}"
                message = f"{label}{parameter and ' for '}{parameter} is {theirs[name]:.7g} in the port"
                message += f" and {ours[name]:.7g} in the original"
                size = abs(ours[name] - theirs[name]) / max(abs(ours[name]), abs(theirs[name]))
                site = port["built"] if port["step"] == 0 and name != "lr" else None
                yield OrderedDifference(difference_at(port, "setting", message, label, size, site), port["order"])


def compare_clipping(port: Event, pairs: Pairs) -> Iterator[OrderedDifference]:
    """Where the original clips nothing with torch's functions it may do so by hand, and the gradients must tell."""
    if any(ours.get("clip") for ours, _ in pairs):
        for ours, theirs in pairs:
            if ours["gradient"] and theirs["gradient"]:
                subject = f"the gradient of {name_of(theirs)} is"
                yield from _other_limit(port, subject, ours["clip"], theirs["clip"], theirs["clip_site"])


def compare_limits(tally: Tally, original: Sequence[Event], port: Sequence[Event], stepped: bool) -> None:
    """The limits in the order of their first use. That is all there is to go by without an optimizer."""
    if port and not original:
        tally.excused[CLIPPING] += 1
    for ours, theirs in zip(original, port) if not stepped else ():
        tally.findings += _other_limit(theirs, "gradients are", ours["clip"], theirs["clip"], None)
    if original and not port and not stepped:
        tally.doubts.append(f"only the original's gradients are {_clipped(original[0]['clip'], False)}")


def _other_limit(
    port: Event, subject: str, ours: dict[str, float] | None, theirs: dict[str, float] | None, site: Site | None
) -> Iterable[OrderedDifference]:
    ours, theirs = ours or {}, theirs or {}
    other = {
        name
        for name in ours | theirs
        if not math.isclose(ours.get(name, math.nan), theirs.get(name, math.nan), rel_tol=CLIPPING_RELATIVE)
    }
    if not other:
        return ()
    jointly = other == {"elements"}
    message = f"{subject} {_clipped(theirs, jointly)} in the port and {_clipped(ours, jointly)} in the original"
    return [OrderedDifference(difference_at(port, "setting", message, "clipping", site=site), port["order"])]


def _clipped(settings: dict[str, float], jointly: bool) -> str:
    if jointly:
        return f"clipped by the joint norm of {settings['elements']:.0f} elements"
    told = (item for item in sorted(settings.items()) if item != ("norm_type", 2) and item[0] != "elements")
    return f"clipped with {', '.join(f'{name}={value:.7g}' for name, value in told)}" if settings else "not clipped"
