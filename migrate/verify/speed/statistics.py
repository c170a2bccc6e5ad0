"""From laps to a ratio with its interval.

A round, not a lap, is one sample: the laps of one process share its luck with memory and caches.
"""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median, stdev

from migrate.verify.speed.figures import PHASES, Ratio
from migrate.verify.speed.laps import Lap

SPIKE = 1.5
"""A lap counts for at most this many times its median over the rounds. A cost that recurs is no spike."""
LEAST_SPREAD = 0.01
"""A few rounds can agree by chance."""
STUDENT = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78, 6: 2.57, 7: 2.45, 8: 2.36}
"""The two-sided 95 % points of Student's t, by the number of samples."""
TICK = 1e-6

Totals = Counter[str]


def work(seconds: dict[str, float] | Totals) -> float:
    return sum(seconds.get(phase, 0.0) for phase in PHASES)


def totals(rounds: Sequence[Sequence[Lap]]) -> list[Totals]:
    """One side's seconds by phase in each round, with spikes cut down."""
    sums: list[Totals] = [Counter() for _ in rounds]
    for laps in zip(*rounds):
        lengths = [work(lap.seconds) for lap in laps]
        most = SPIKE * median(lengths)
        for total, lap, length in zip(sums, laps, lengths):
            scale = most / length if length > most > 0 else 1.0
            total.update({name: scale * seconds for name, seconds in lap.seconds.items()})
    return sums


def ratio(before: Sequence[float], after: Sequence[float]) -> Ratio:
    """The geometric mean of the paired ratios, with its 95 % interval."""
    logs = [math.log(max(first, TICK) / max(second, TICK)) for first, second in zip(before, after)]
    reach = STUDENT[min(len(logs), max(STUDENT))] * max(stdev(logs), LEAST_SPREAD) / math.sqrt(len(logs))
    middle = fmean(logs)
    return Ratio(math.exp(middle), math.exp(middle - reach), math.exp(middle + reach))


def compare(original: Sequence[Totals], port: Sequence[Totals]) -> Ratio:
    """If the original ran under the era layer, the interval spans all that the layer may have cost.

    So the port is faster only if it is with all of that taken out, and slower only if it is with none taken out.
    """
    after = list(map(work, port))
    least = [work(without_layer(each)) - each["under layer"] for each in original]
    likely = [work(without_layer(each)) for each in original]
    return Ratio(ratio(likely, after).ratio, ratio(least, after).low, ratio(list(map(work, original)), after).high)


def without_layer(total: Totals) -> dict[str, float]:
    return {phase: max(total[phase] - total[f"layer {phase}"], 0.0) for phase in PHASES}
