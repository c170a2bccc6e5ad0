"""Decide whether two tensors are the same: within rounding, or within the noise that a twin run measured."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from migrate.verify.probe.measure import distance, squeezed
from migrate.verify.running.trace import Event

SAME_RELEASE = 2e-5
ACROSS_RELEASES = 1e-4
ROUNDINGS = 10
"""What a coarse dtype is allowed, in units of its own rounding error."""
NOISE_FACTOR = 10
NOISE_WINDOW = 20
MOST_NOISE = 0.05
"""Noise beyond this share of a tensor's usual size is no rounding: the original does not repeat itself."""

Sketch = Any
"""A tuple laid out as `measure.Sketch`."""


@dataclass(frozen=True)
class Series:
    """One kind of event in the original, and in its twin."""

    original: Sequence[Event]
    twin: Sequence[Event] = ()

    def noise(self, index: int, pick: Callable[[Event], Sketch | None]) -> tuple[float, float]:
        """The most that the twin strayed from one tensor near `index`, and that tensor's greatest norm."""
        window = slice(max(0, index - NOISE_WINDOW), index + NOISE_WINDOW)
        pairs = [(pick(ours), pick(theirs)) for ours, theirs in zip(self.original[window], self.twin[window])]
        pairs = [pair for pair in pairs if all(isinstance(sketch, tuple) for sketch in pair)]
        if not pairs:
            return 0.0, 0.0
        norms = (sketch[2] for event in self.original[: window.stop : 1 + index // 50] if (sketch := pick(event)))
        return max(distance(*pair) for pair in pairs), max(norms, default=0.0)


@dataclass(frozen=True)
class Gap:
    """How two tensors differ, beyond what is allowed."""

    original: Sketch
    port: Sketch
    excess: float
    unrepeatable: bool = False

    @property
    def size(self) -> float | None:
        apart = distance(self.original, self.port)
        return apart / max(self.original[2], self.port[2], 1e-300) if math.isfinite(apart) else None

    def describe(self) -> str:
        """The rest of a sentence that begins with the tensor's name."""
        ours, theirs = self.original, self.port
        if squeezed(ours[0]) != squeezed(theirs[0]):
            return f"has shape {theirs[0]} in the port and {ours[0]} in the original"
        if self.size is None:
            return "has NaN or infinite values in other places than in the original"
        if len(ours[3]) == 1:
            return f"is {theirs[3][0]:.7g} in the port and {ours[3][0]:.7g} in the original"
        return f"differs by {100 * self.size:.3g} % (norm {theirs[2]:.5g} in the port, {ours[2]:.5g} in the original)"


def allowance(original: Sketch, port: Sketch, relative: float) -> float:
    """Integers must be equal. A port that takes to a coarser dtype is allowed no more for it."""
    rounding = original[1] or port[1]
    return max(original[2], port[2]) * (max(relative, ROUNDINGS * rounding) if rounding else 1e-12)


def judge(
    original: Sketch, port: Sketch, allowed: float, noise: Callable[[], tuple[float, float]], scale: float = 0.0
) -> Gap | None:
    """`scale` is the size of the tensor's fellows, if its own may be nothing but noise."""
    apart = distance(original, port)
    if apart <= allowed:
        return None
    strayed, peak = noise()
    if not strayed or apart > allowed + NOISE_FACTOR * strayed:
        return Gap(original, port, apart / max(allowed, 1e-300))
    return None if apart <= MOST_NOISE * max(peak, scale) else Gap(original, port, 1.0, unrepeatable=True)
