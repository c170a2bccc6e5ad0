"""The sentences that the terminal, HTML and Markdown reports share. All are plain text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from fixers.analysis.clues import Clue
from fixers.analysis.dating import summarise_datings
from fixers.era import show_version
from migrate.report.patch import shown_prefix
from migrate.result import Item, Result
from migrate.verify.result import Verification
from migrate.verify.speed.result import MovedLine, Pair, Ratio, Speed

REFERENCES = {"real": "the original on a real interpreter", "emulated": "the original with its old behaviour emulated"}
VAGUE = 1.25
"""An interval that reaches this far from 1 could hide a change that people would notice."""

_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, in which control characters and changes of direction are shown instead of obeyed."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(words: Sequence[str], limit: int) -> str:
    return ", ".join(words[:limit]) + (f" and {len(words) - limit} more" if len(words) > limit else "")


def place(result: Result, path: str, line: int | None = None) -> str:
    return shown_prefix(result.root) + path + (f":{line}" if line else "")


def place_of(result: Result, item: Item) -> str:
    """Where it is in the file as that now stands on disk."""
    line = item.port_line if result.written else item.line
    return place(result, f"{item.path}:cell {item.cell}" if item.cell else item.path, line)


def eras(result: Result) -> Iterator[str]:
    groups = summarise_datings(result.datings)
    for dating, paths in groups.items():
        torch = show_version(dating.era.torch)
        if dating.newest != dating.era.torch:
            torch += f" to {show_version(dating.newest)}"
        python = {2: ", Python 2", 3: ", Python 3"}[dating.era.python[0]] if dating.python_known else ""
        files = f" in {paths[0] if len(paths) == 1 else count(len(paths), 'file')}" if len(groups) > 1 else ""
        unknown = "as stated" if dating.newest == dating.era.torch else "nothing narrows it down; say which with --from"
        clues = [*dict.fromkeys(map(_clue, dating.evidence))]  # one may date both torch and Python
        yield f"torch {torch}{python}{files} ({some(clues, 3) or unknown})"


def _clue(clue: Clue) -> str:
    return clue.what + (f" at {clue.path}:{clue.line}" if clue.line else f" in {clue.path}" if clue.path else "")


def edits(result: Result, limit: int) -> str:
    fixed = result.having("fixed")
    if not result.changes:
        return f"nothing in {count(result.examined, 'file')}"
    rules = [f"{rule} {number}" for rule, number in Counter(item.rule for item in fixed).most_common()]
    files = f"{len(result.changes)} of {count(result.examined, 'file')}"
    return f"{count(len(fixed), 'edit')} in {files}, for torch {show_version(result.target)}: {some(rules, limit)}"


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
    for label, parts in (("Tests", found.tests), ("Modules", found.modules)):
        if parts:
            tally = ", ".join(f"{n} {status}" for status, n in Counter(part.status for part in parts).most_common())
            bad = [part.name for part in parts if part.status in ("differs", "broken")]
            yield label, tally + (f"; look at {some(bad, limit)}" if bad else "")


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def times(pair: Pair) -> str:
    return f"{duration(pair.original)} to {duration(pair.port)}"


def ratio(measured: Ratio) -> str:
    return f"{measured.ratio:.2f}x as fast ({measured.low:.2f} to {measured.high:.2f})"


def speed_headline(speed: Speed) -> str:
    """What follows the speed's verdict."""
    overall = speed.overall
    if overall.verdict != "same":
        return f"{ratio(overall)}; most of all {speed.changed_most}, {times(speed.phases[speed.changed_most])}"
    vague = overall.high > VAGUE or overall.low < 1 / VAGUE
    return f"{'as far as could be told' if vague else 'no measurable difference'}, {ratio(overall)}"


def speed_costs(speed: Speed) -> str:
    memories = {"peak memory": speed.peak_memory, "on the device": speed.peak_device_memory}
    sizes = [f"{name} {pair[0] / 2**20:.0f} to {pair[1] / 2**20:.0f} MB" for name, pair in memories.items() if pair]
    return "; ".join([f"work {times(speed.seconds)}", f"start-up, apart, {times(speed.startup)}", *sizes])


def speed_split(speed: Speed) -> str:
    parts = {"the release": speed.release, "the rewrite": speed.rewrite}
    return "; ".join(f"{name}: {part.verdict}, {ratio(part)}" for name, part in parts.items() if part)


def line_place(result: Result, line: MovedLine) -> str:
    where = place(result, line.path, line.line) + ("" if line.in_port else " of the original")
    return where + (f" in {line.inside}" if line.inside else "")


def moved_line(result: Result, line: MovedLine) -> str:
    return f"{line_place(result, line)}, {times(Pair(line.original, line.port))}: {line.code}"
