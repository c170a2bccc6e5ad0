"""The loss curves and the time by phase."""

import math
from collections.abc import Iterator, Sequence

from migrate.report import verdicts
from migrate.report.html.markup import Markup, tag
from migrate.verify.speed.figures import Speed
from migrate.verify.verification import Verification

WIDTH, HEIGHT, LEFT, EDGE, BOTTOM = 520, 200, 52, 14, 26

LEGEND = tag("span.legend", tag("i.original"), "original", tag("i.port"), "port")


def loss_curves(found: Verification) -> Markup | None:
    curves = {"original": found.original_losses, "port": found.port_losses}
    values = [value for curve in curves.values() for value in curve if math.isfinite(value)]
    length = max(map(len, curves.values()))
    if not values or length < 2:
        return None
    low, high = min(values), max(values)

    def x(index: int) -> float:
        return round(LEFT + (WIDTH - LEFT - EDGE) * index / (length - 1), 1)

    def y(value: float) -> float:
        return round(EDGE + (HEIGHT - EDGE - BOTTOM) * ((high - value) / (high - low) if high > low else 0.5), 1)

    parts = []
    for value in (low, (low + high) / 2, high):
        parts.append(tag("line.grid", x1=LEFT, x2=WIDTH - EDGE, y1=y(value), y2=y(value)))
        parts.append(tag("text", f"{value:.3g}", x=LEFT - 6, y=y(value) + 4, text_anchor="end"))
    parts += (tag("text", str(i + 1), x=x(i), y=HEIGHT - 8, text_anchor="middle") for i in (0, length // 2, length - 1))
    for side, curve in curves.items():
        parts.append(tag(f"path.{side}", d=" ".join(f"{pen}{x(i)},{y(curve[i])}" for pen, i in _strokes(curve))))
    if (index := _first_difference(found, length)) is not None:
        anchor, shift = ("start", 5) if index < length / 2 else ("end", -5)
        parts.append(tag("line.difference", x1=x(index), x2=x(index), y1=0, y2=HEIGHT - BOTTOM))
        parts.append(tag("text.difference", "first difference", x=x(index) + shift, y=10, text_anchor=anchor))
    chart = tag("svg", parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label="The two loss curves")
    return tag("figure", tag("figcaption", "Loss at each backward pass", LEGEND), chart)


def _strokes(curve: Sequence[float]) -> Iterator[tuple[str, int]]:
    """The pen lifts where the loss is not a number."""
    for index, value in enumerate(curve):
        if math.isfinite(value):
            yield "L" if index and math.isfinite(curve[index - 1]) else "M", index


def _first_difference(found: Verification, length: int) -> int | None:
    """A step can have several losses, or share one, so the verifier counts them."""
    index = found.losses_before_difference
    return None if index is None or index > length else min(index, length - 1)


def phase_bars(speed: Speed) -> Markup:
    longest = max(max(pair) for pair in speed.phases.values()) or 1.0
    rows = []
    for name, pair in speed.phases.items():
        if any(pair):
            sides = zip(("original", "port"), pair)
            bars = (tag(f"div.bar.{side}", style=f"width:{100 * seconds / longest:.1f}%") for side, seconds in sides)
            rows.append(tag("tr", tag("th", name), tag("td", bars), tag("td", verdicts.times(pair))))
    return tag("figure", tag("figcaption", "Time by phase, once warm", LEGEND), tag("table.phases", rows))
