"""Verify a port under a shell command: run the seeds, and reach a verdict that claims no more than was seen."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from migrate.errors import UsageError
from migrate.progress import Progress
from migrate.project.settings import Options
from migrate.project.tree import read_source
from migrate.verify.blame import find_culprit
from migrate.verify.compare.runs import Comparison
from migrate.verify.edits import Coverage, changes_between
from migrate.verify.reference import doubts
from migrate.verify.reference.alignments import compare_either_way
from migrate.verify.request import Request
from migrate.verify.running.failures import failure_of
from migrate.verify.running.links import link_notes
from migrate.verify.running.runtime import Bench, open_bench
from migrate.verify.running.stood_in import stand_ins_of
from migrate.verify.running.trace import Trace
from migrate.verify.speed.figures import Speed
from migrate.verify.speed.laps import NotTimed
from migrate.verify.speed.measuring import measure_speed
from migrate.verify.trial import BLATANT, Trial
from migrate.verify.verification import Difference, Verdict, Verification
from migrate.words import count

DEFAULT_SEEDS = 3
CURVE_POINTS = 2000


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str
    difference: Difference | None = None


def verify_command(request: Request, progress: Progress) -> Verification:
    if not (request.options.run or "").strip():
        raise UsageError("--run needs a command")
    check_limits(request.options)
    with open_bench(request, progress) as bench:
        return _verify(bench)


def check_limits(options: Options) -> None:
    for name in ("seeds", "steps", "timeout"):
        if (value := getattr(options, name)) is not None and value <= 0:
            raise UsageError(f"--{name} must be more than 0, not {value}")
    if not 0 <= (options.require_coverage or 0) <= 1:
        raise UsageError(f"--require-coverage takes a share from 0 to 1, not {options.require_coverage}")


def _verify(bench: Bench) -> Verification:
    request, migration = bench.request, bench.request.migration
    original, port = bench.original(), bench.port()
    copies = [side.template.root for side in (original, port)]
    edits = migration.edits if migration else changes_between(request.original, request.port, copies)
    coverage = Coverage(request.original, request.port, [*edits, *(migration.todos if migration else ())])
    trial = Trial(bench, original, port, coverage, [*original.notes, *port.notes])
    seed, comparison, ruling = _run_seeds(trial)
    if ruling.verdict == "equivalent" and coverage.none_ran(edits):
        ruling = Ruling("inconclusive", "The two agreed, but the command ran none of the edits.")
    assumed = doubts.assumed_in(comparison.original)
    if assumed and ruling.verdict != "inconclusive" and not failure_of(comparison.port):
        ruling = replace(ruling, reason=f"{ruling.reason} {doubts.rests_on(assumed)}")
    if bench.reference == "emulated" and failure_of(comparison.original) and not comparison.original.run.exit.limit:
        trial.notes.append(f"The original may only have failed under the emulation. {doubts.real_reference(request)}")
    culprit = None
    if migration and ruling.verdict == "differs" and ruling.difference:
        culprit = find_culprit(trial, migration, comparison, ruling.difference, seed)
    ran, never = coverage.split(edits)
    ran_well = ruling.verdict != "differs" and not (failure_of(comparison.original) or failure_of(comparison.port))
    speed = _speed(trial, bool(edits), comparison.port) if request.options.speed and ran_well else None
    trial.notes += link_notes(bench.linked, ruling.verdict == "equivalent") + bench.neighbours.notes()
    return Verification(
        ruling.verdict,
        bench.reference,
        ruling.reason,
        ruling.difference,
        notes=tuple(dict.fromkeys(trial.notes)),
        seeds=seed + 1,
        steps=_steps_agreed(comparison),
        original_losses=comparison.original.losses()[:CURVE_POINTS],
        port_losses=comparison.port.losses()[:CURVE_POINTS],
        losses_before_difference=_losses_before(comparison) if ruling.difference else None,
        edits_run=ran,
        edits_never_run=never,
        culprit=culprit,
        tests=tuple(comparison.tests),
        speed=speed,
        assumed=tuple(assumed),
        stand_ins=stand_ins_of(comparison.original),
        excused=tuple(f"{count(n, noun)} {rest}" for (noun, rest), n in (+comparison.total.excused).items()),
    )


def _losses_before(comparison: Comparison) -> int:
    order = comparison.first.order if comparison.first else comparison.port.length + 1
    return sum(event["order"] < order for event in comparison.port.events("loss"))


def _speed(trial: Trial, edited: bool, compared: Trace) -> Speed | None:
    try:
        return measure_speed(trial.bench, trial.original, trial.port, edited, compared)
    except NotTimed as reason:
        trial.notes.append(f"Speed was not measured: {reason}.")
        return None


def _run_seeds(trial: Trial) -> tuple[int, Comparison, Ruling]:
    """Stops at the first seed that is not equivalent, and when the seed turns out to change nothing."""
    request = trial.bench.request
    seeds = request.options.seeds or DEFAULT_SEEDS
    last: tuple[int, Comparison, Ruling] | None = None
    for seed in range(seeds):
        trial.bench.progress(f"Running the original and the port (seed {seed + 1} of {seeds})")
        comparison = compare_either_way(trial, seed)
        doubts.excuse_orders(trial, comparison.original, seed)
        ruling = _within_the_emulation(request, comparison, _rule(request, comparison))
        if last and (failure := failure_of(comparison.original)):
            trial.notes.append(f"On seed {seed + 1} the original itself {failure.message}; that seed was left out.")
            break
        traces = comparison.original, comparison.port
        trial.notes += [event["text"] for trace in traces for event in trace.others["note"]] + comparison.total.notes
        trial.notes += doubts.notes_on(comparison.original)
        repeated = last is not None and _fingerprint(last[1].original) == _fingerprint(comparison.original)
        last = seed, comparison, ruling
        if ruling.verdict != "equivalent":
            break
        for trace in traces:
            trial.bench.discard(trace.run)
        if not request.options.seeds and (repeated or not any(trace.others["drew"] for trace in traces)):
            break
        for later in range(seeds)[seed + 1 : seed + 3]:
            trial.bench.prepare(trial.port, later)
    assert last
    return last


def _fingerprint(trace: Trace) -> list[object]:
    events = (event for events in trace.parts.values() for event in events)
    return [event.get("leaves") or event.get("parameters") or event.get("text") for event in events]


def _steps_agreed(comparison: Comparison) -> int:
    steps = min(comparison.original.steps, comparison.port.steps)
    step = comparison.first.difference.step if comparison.first else None
    return steps if step is None or comparison.tests else min(steps, step)


def _rule(request: Request, comparison: Comparison) -> Ruling:
    first = comparison.first
    for name, path in _outsiders(request, comparison):
        reason = (
            f"The project's module {name} was loaded from {path}, outside the scratch copy, so it was not compared."
        )
        return Ruling("inconclusive", reason)
    if (failure := failure_of(comparison.original)) and not _parted_in_time(comparison):
        return _original_failed(comparison, failure)
    # If both were cut off by the clock, the port did not fail.
    if (failure := failure_of(comparison.port)) and not _both_out_of_time(comparison):
        failure = replace(failure, message=f"the port {failure.message}")
        earlier = first and first.excess > BLATANT and first.order < comparison.port.length
        return Ruling("differs", f"Only {failure.message}.", first.difference if first and earlier else failure)
    if first and first.unrepeatable:
        reason = f"The original does not repeat itself, so this difference proves nothing: {first.difference.message}."
        return Ruling("inconclusive", reason)
    if first:
        return Ruling("differs", first.difference.sentence, first.difference)
    return _agreement(comparison)


def _within_the_emulation(request: Request, comparison: Comparison, ruling: Ruling) -> Ruling:
    """An original that met a change which is not emulated did not compute what the old release would have."""
    met = doubts.unmatched_in(comparison.original)
    if ruling.verdict == "differs":
        crashed = failure_of(comparison.port) or any(test.status == "broken" for test in comparison.tests)
        met = [] if crashed else [event for event in met if doubts.may_explain(request, comparison, event)]
    if ruling.verdict == "inconclusive" or not met:
        return ruling
    outcome = "agreed" if ruling.verdict == "equivalent" else "differ"
    opening = f"The two {outcome}, but the original did not run as on its own release:"
    reason = f"{opening} {doubts.describe(met[0])} {doubts.real_reference(request)}"
    return Ruling("inconclusive", reason, ruling.difference)


def _both_out_of_time(comparison: Comparison) -> bool:
    return comparison.original.run.exit.limit == comparison.port.run.exit.limit == "time"


def _parted_in_time(comparison: Comparison) -> bool:
    """Whether the original was only still running, after the port had crashed or gone wrong in its first step."""
    original, port, first = comparison.original, comparison.port, comparison.first
    if original.run.exit.limit != "time":
        return False
    if _both_out_of_time(comparison):
        return bool(
            first and first.excess > BLATANT and not first.difference.step and first.difference.kind != "update"
        )
    return bool(failure_of(port)) and original.length > port.length


def _original_failed(comparison: Comparison, failure: Difference) -> Ruling:
    place = f" at {failure.path}:{failure.line}" if failure.path and not comparison.original.run.exit.limit else ""
    reason = f"The original {failure.message}{place}. The two agreed for {count(_steps_agreed(comparison), 'step')}."
    if comparison.original.run.exit.limit == "time":
        reason += " Use --steps to end a long loop, or a longer --timeout."
    return Ruling("inconclusive", reason, comparison.first.difference if comparison.first else None)


def _agreement(comparison: Comparison) -> Ruling:
    passed = sum(test.status == "equivalent" for test in comparison.tests)
    failed = sum(test.status == "failed before" for test in comparison.tests)
    open_ = [test for test in comparison.tests if test.status == "inconclusive"]
    if doubts := comparison.total.doubts or [f"in {test.name}, {test.detail}" for test in open_ if not passed]:
        return Ruling("inconclusive", f"No difference was found, but {doubts[0]}.")
    if comparison.tests and not passed:
        return Ruling("inconclusive", f"No test passes on the original ({failed} failed).")
    if not comparison.total.agreed or not comparison.original.others["start"]:
        return Ruling("inconclusive", "Nothing was observed: the command computed no tensor, file or printed number.")
    steps = _steps_agreed(comparison)
    scope = f" in {count(passed, 'test')}" if passed else f" over {count(steps, 'training step')}" if steps else ""
    reason = f"The two agreed on {count(comparison.total.agreed, 'value')}{scope}."
    if comparison.original.run.stopped:
        reason += " The run was ended there, as --steps asked."
    if failed:
        reason += f" Not compared: {count(failed, 'test')} that failed on the original too."
    if open_:
        reason += f" Not compared: {count(len(open_), 'test')} left open, as {open_[0].detail}."
    return Ruling("equivalent", reason)


def _outsiders(request: Request, comparison: Comparison) -> Iterator[tuple[str, str]]:
    """An installed package may only share a name with the project's: it counts if one of its files is the same."""
    for event in comparison.original.others["outsider"] + comparison.port.others["outsider"]:
        path = Path(event["path"].removesuffix("c"))
        tail = "/".join(path.parts[-event["name"].count(".") - 1 - (path.stem == "__init__") :])
        own = {
            read_source(tree, posixpath.join(event.get("home", ""), tail)) for tree in (request.original, request.port)
        }
        if event["certain"] or (path.is_file() and (source := path.read_bytes()).strip() and source in own):
            yield event["name"], event["path"]
