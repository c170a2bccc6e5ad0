"""Time the two sides in rounds until the answer is clear, then trace one more round to find the lines."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean, median

from migrate.verify.running.runtime import Bench, Side
from migrate.verify.running.trace import Trace
from migrate.verify.speed import statistics
from migrate.verify.speed.figures import PHASES, Ratio, Speed, Times
from migrate.verify.speed.laps import NotTimed, Timing, warm_laps
from migrate.verify.speed.lines import moved_lines
from migrate.verify.speed.rounds import run_round
from migrate.verify.speed.sides import Sides, choose_sides

FEWEST_ROUNDS, MOST_ROUNDS = 3, 6
PATIENCE_SECONDS = 60
"""After this long a wide interval around a ratio near 1 is left as it is."""
NEAR = 1.05
CLOSE = 1.12
"""An interval within this factor of 1 needs no more rounds."""
BRIEF_SECONDS = 0.05

Round = dict[str, Timing]


def measure_speed(bench: Bench, original: Side, port: Side, edited: bool, compared: Trace | None = None) -> Speed:
    """Raises NotTimed."""
    if bench.learnt.get("simulate_device"):
        raise NotTimed("a simulated device says nothing about the speed of a real one")
    sides = choose_sides(bench, original, port, edited, compared)
    speed = _in_rounds(bench, sides)
    if speed.overall.verdict == "same" or not bench.request.options.trace_lines:
        return speed
    bench.progress("Finding the lines whose cost moved")
    try:
        traced = run_round(bench, {"original": sides.original, "port": sides.port}, lines=True)
        laps = warm_laps(list(traced.values()))
    except NotTimed as reason:
        return replace(speed, caveats=(*speed.caveats, f"The lines could not be traced: {reason}."))
    trees = bench.request.original, bench.request.port
    return replace(speed, lines=moved_lines(trees, laps, speed.overall.verdict == "faster"))


def _in_rounds(bench: Bench, sides: Sides) -> Speed:
    began = time.monotonic()
    rounds: list[Round] = []
    while True:
        bench.progress(f"Timing (round {len(rounds) + 1} of {max(len(rounds) + 1, FEWEST_ROUNDS)})")
        order = list(sides.by_name.items())[:: -1 if len(rounds) % 2 else 1]
        rounds.append(run_round(bench, dict(order), fresh=not rounds))
        if len(rounds) >= FEWEST_ROUNDS:
            speed = summarise(rounds, sides)
            # More rounds would not narrow what the era layer leaves open.
            if sides.basis == "era layer" or is_settled(speed.overall, len(rounds), time.monotonic() - began):
                return speed


def is_settled(found: Ratio, rounds: int, seconds: float) -> bool:
    """An estimate far from 1 that the noise still covers is worth more rounds, however long they take."""
    if rounds >= MOST_ROUNDS or found.verdict != "same":
        return True
    narrow = found.low > 1 / CLOSE and found.high < CLOSE
    return narrow or (seconds > PATIENCE_SECONDS and 1 / NEAR < found.ratio < NEAR)


def summarise(rounds: Sequence[Round], sides: Sides) -> Speed:
    names = list(sides.by_name)
    runs = {name: [each[name] for each in rounds] for name in names}
    warm = warm_laps([timing for name in names for timing in runs[name]])
    totals = {name: statistics.totals(warm[i * len(rounds) : (i + 1) * len(rounds)]) for i, name in enumerate(names)}
    original, port = totals["original"], totals["port"]

    def typical(field: str) -> Times:
        fresh = ([timing for timing in runs[name] if not timing.forked] for name in ("original", "port"))
        return Times(*(median(getattr(timing, field) or 0 for timing in side) for side in fresh))

    def phase(name: str) -> Times:
        return Times(*(fmean(statistics.without_layer(total)[name] for total in side) for side in (original, port)))

    on_device = runs["port"][0].device_memory is not None
    speed = Speed(
        statistics.compare(original, port),
        sides.basis,
        sides.measured,
        {name: phase(name) for name in PHASES},
        typical("startup"),
        typical("memory"),
        len(rounds),
        sum(lap.kind == "optimizer" for lap in warm[0]),
        runs["port"][0].threads,
        "cuda" if on_device else "cpu",
        typical("device_memory") if on_device else None,
    )
    if sides.between:
        first, second = statistics.compare(original, totals["between"]), statistics.compare(totals["between"], port)
        release, rewrite = (first, second) if sides.between.legacy else (second, first)
        speed = replace(speed, release=release, rewrite=rewrite)
    return replace(speed, caveats=tuple(_caveats(speed, runs["original"][0], runs["port"][0], len(warm[0]))))


def _caveats(speed: Speed, original: Timing, port: Timing, warm: int) -> Iterator[str]:
    if original.cut or port.cut:
        yield "Only the first seconds of the work were timed."
    if warm == len(port.laps) or warm == 1:
        yield "No step could be set aside as a warm-up."
    if max(speed.seconds) < BRIEF_SECONDS:
        yield "The work is too brief for a difference to matter."
    if (original.device_memory is None) != (port.device_memory is None):
        yield f"Only the {'port' if original.device_memory is None else 'original'} used a GPU."
