"""Read what the probe timed, and keep the laps that every run made once it was warm."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

LineKey = tuple[str, int, str | None, str]
"""Path, line, the transform under it, and the phase."""

ALIGNMENTS = ({"data", "forward", "backward", "optimizer"}, {"data", "optimizer"}, {"optimizer"}, {"data"}, {"forward"})
"""The kinds of lap by which to pair runs, finest first: a port may call more or fewer modules."""


class NotTimed(Exception):
    """Why there is no measurement, as the rest of a sentence."""


class Lap(NamedTuple):
    kind: str
    site: tuple[str, int] | None
    seconds: dict[str, float]
    """By phase. `layer PHASE` and `under layer` are parts of those, not more time."""
    lines: dict[LineKey, float]


@dataclass
class Timing:
    """One run of one side."""

    laps: list[Lap] = field(default_factory=list)
    startup: float = 0.0
    memory: int = 0
    device_memory: int | None = None
    threads: int = 0
    cut: bool = False
    """Whether it was ended because it had worked for long enough."""
    forked: bool = False
    """If so, its start-up and memory leave out most of importing torch."""


def read_timing(out: Path) -> Timing:
    """Processes count in the order in which they began; those with no laps only if none has any."""
    processes = sorted((json.loads(path.read_text()) for path in out.glob("*.timing")), key=lambda each: each["began"])
    timing = Timing()
    for process in [each for each in processes if len(each["laps"]) > 1] or processes:
        laps = [Lap(kind, site and tuple(site), seconds, {}) for kind, site, seconds in process["laps"]]
        for index, path, line, inside, phase, cost in process.get("lines", ()):
            laps[index].lines[path, line, inside, phase] = cost
        timing.startup += sum(lap.seconds.pop("startup", 0.0) for lap in laps)
        timing.startup += sum(laps.pop(0).seconds.values()) if len(laps) > 1 else 0.0
        timing.laps += laps
        timing.memory = max(timing.memory, process["memory"])
        timing.device_memory = process.get("device_memory", timing.device_memory)
        timing.threads = process.get("threads", timing.threads)
        timing.cut |= process.get("cut", False)
    return timing


def warm_laps(timings: Sequence[Timing]) -> list[list[Lap]]:
    """For each run the same number of laps, of which the nth does the same work in all."""
    runs = _aligned(timings)
    repeats = Counter((lap.kind, lap.site) for lap in runs[0])
    seen: Counter[object] = Counter()
    warm = []
    for index, lap in enumerate(runs[0]):
        key = lap.kind, lap.site
        seen[key] += 1
        if seen[key] > (2 if repeats[key] >= 10 else 1 if repeats[key] > 1 else 0):
            warm.append(index)
    return [[run[index] for index in warm] for run in runs]


def _aligned(timings: Sequence[Timing]) -> list[list[Lap]]:
    cut = any(timing.cut for timing in timings)
    for kinds in ALIGNMENTS:
        runs = [_by_kinds(timing.laps, kinds) for timing in timings]
        lengths = set(map(len, runs))
        # The last lap of a run that was cut off is incomplete.
        shared = min(lengths) - cut
        if (
            (cut or len(lengths) == 1)
            and shared > 0
            and len({tuple(lap.kind for lap in r[:shared]) for r in runs}) == 1
        ):
            return [run[:shared] for run in runs]
    if cut:
        raise NotTimed("the two sides take different paths, and are too long to time to the end")
    return [[_merged(timing.laps)] for timing in timings]


def _by_kinds(laps: Sequence[Lap], kinds: set[str]) -> list[Lap]:
    groups: list[list[Lap]] = []
    for lap in laps:
        if lap.kind in kinds:
            groups.append([lap])
        elif groups:
            groups[-1].append(lap)
    return [group[0] if len(group) == 1 else _merged(group) for group in groups]


def _merged(laps: Sequence[Lap]) -> Lap:
    seconds: Counter[str] = Counter()
    lines: Counter[LineKey] = Counter()
    for lap in laps:
        seconds.update(lap.seconds)
        lines.update(lap.lines)
    return Lap(laps[0].kind, laps[0].site, dict(seconds), dict(lines))
