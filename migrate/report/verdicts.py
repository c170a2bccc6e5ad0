"""The sentences about a verification and its timing that the reports share. All are plain text."""

from collections import Counter
from collections.abc import Iterator

from migrate.report.wording import place
from migrate.run.result import Result
from migrate.verify.speed.figures import MovedLine, Ratio, Speed, Times
from migrate.verify.verification import Verification
from migrate.words import count, some

REFERENCES = {"real": "the original on a real interpreter", "emulated": "the original with its old behaviour emulated"}
VAGUE = 1.1
"""An interval that reaches this far from 1 could hide a change that people would notice."""


def evidence(result: Result, found: Verification, limit: int) -> Iterator[tuple[str, str]]:
    """What stands behind a verdict, as labelled lines."""
    if difference := found.first_difference:
        where = f"{place(result, difference.path, difference.line)} in the port" if difference.path else ""
        when = f"after {count(difference.step, 'step')}" if difference.step is not None else ""
        what = "" if difference.message.lower() in found.reason.lower() else difference.message
        yield "First differs", ", ".join(filter(None, [where, when, what])) or difference.kind
    if culprit := found.culprit:
        kind = "the edit" if culprit.kind == "edit" else "probably the open to-do"
        yield "Culprit", f"{kind} at {place(result, culprit.change.path, culprit.change.line)} [{culprit.change.rule}]"
    if total := len(found.edits_run) + len(found.edits_never_run):
        never = list(dict.fromkeys(place(result, change.path, change.line) for change in found.edits_never_run))
        yield (
            "Edits run",
            f"{len(found.edits_run)} of {total}" + (f"; never ran: {some(never, limit)}" if never else ""),
        )
    yield from (("Found run", command) for command in found.found_run)
    yield from (("Stood in", sentence) for sentence in found.stand_ins)
    for label, parts in (("Tests", found.tests), ("Modules", found.modules)):
        if parts:
            tally = ", ".join(f"{n} {status}" for status, n in Counter(part.status for part in parts).most_common())
            bad = [part.name for part in parts if part.status in ("differs", "broken")]
            yield label, tally + (f"; look at {some(bad, limit)}" if bad else "")


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def times(pair: Times) -> str:
    return f"{duration(pair.original)} to {duration(pair.port)}"


def speed_word(ratio: Ratio) -> str:
    """The verdict for people: a wide interval around 1 does not show that the speed is the same."""
    vague = ratio.high > VAGUE or ratio.low < 1 / VAGUE
    return ratio.verdict if ratio.verdict != "same" else "no clear difference" if vague else "same speed"


def speed_headline(speed: Speed) -> str:
    """What follows the speed's verdict."""
    overall = speed.overall
    if overall.verdict != "same":
        return f"{overall}; most of all {speed.changed_most}, {times(speed.phases[speed.changed_most])}"
    return str(overall)


def speed_costs(speed: Speed) -> str:
    memories = {"peak memory": speed.peak_memory, "on the device": speed.peak_device_memory}
    sizes = [f"{name} {pair[0] / 2**20:.0f} to {pair[1] / 2**20:.0f} MB" for name, pair in memories.items() if pair]
    return "; ".join([f"work {times(speed.seconds)}", f"start-up, apart, {times(speed.startup)}", *sizes])


def speed_split(speed: Speed) -> str:
    parts = {"the release": speed.release, "the rewrite": speed.rewrite}
    return "; ".join(f"{name}: {speed_word(part)}, {part}" for name, part in parts.items() if part)


def line_place(result: Result, line: MovedLine) -> str:
    where = place(result, line.path, line.line) + ("" if line.in_port else " of the original")
    return where + (f" in {line.inside}" if line.inside else "")


def moved_line(result: Result, line: MovedLine) -> str:
    return f"{line_place(result, line)}, {times(Times(line.original, line.port))}: {line.code}"
