"""Compare printed lines, and text files."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from migrate.verify.compare.added import NewWording
from migrate.verify.compare.chance import same_but_for_chance
from migrate.verify.compare.findings import ADDED, NAN, VARYING, OrderedDifference, Tally, difference_at
from migrate.verify.compare.formats import json_entries
from migrate.verify.compare.tokens import (
    PrintedNumber,
    flat,
    same_text,
    same_token,
    same_tokens,
    shape,
    strayed,
    tokenize,
)
from migrate.verify.compare.tolerance import NOISE_WINDOW
from migrate.verify.running.trace import Event, Trace

MOST_REWRAPPED = 2000
LAST = 1 << 61
DELIMITERS = {"csv": ",", "tsv": "\t"}


@dataclass
class TextComparison:
    tally: Tally
    complete: bool
    new_wording: NewWording

    def compare(self, lines: Sequence[Sequence[Event]], file: str = "") -> None:
        """`lines` has the original's, the port's and the twin's, each an event with a `text`."""
        original, port, twin = ([line for line in side if line["text"].strip()] for side in lines)
        index = 0
        while index < max(len(original), len(port)):
            ours, theirs = (side[index]["text"] if index < len(side) else "" for side in (original, port))
            if not (ours and theirs or self.complete):
                return
            if same_text(ours, theirs) or (ours and theirs and self._varies(original, twin, index, theirs)):
                self._agree(ours, twin[index]["text"] if index < len(twin) else ours)
                index += 1
            elif len(port) > len(original) and self.new_wording.explains(theirs):
                self.tally.excused[ADDED] += 1
                del port[index]
            elif _same_but_for_line_breaks(original[index:], port[index:]):
                self.tally.agreed += 1
                return
            else:
                place: Event = (
                    port[index] if theirs else {"order": LAST, "site": port[-1].get("site") if port else None}
                )
                where = file + _column(file, original[0]["text"], ours, theirs) if ours else file
                self._report(place, where, ours, theirs, bool(twin) and len(twin) != len(original))
                return

    def compare_file(self, name: str, texts: Sequence[str], order: int) -> None:
        """Of a run that was cut short, the last line may be too."""
        entries = [json_entries(text) for text in texts]
        if entries[0] is not None and entries[1] is not None:
            self._compare_entries(name, [side or {} for side in [*entries, None][:3]], order)
        else:
            whole = [text if self.complete else text.rpartition("\n")[0] for text in [*texts, ""][:3]]
            self.compare([_lines(text, order) for text in whole], name)

    def compare_raw_output(self, traces: Sequence[Trace]) -> None:
        """What shell commands, C code or a replaced `sys.stdout` printed."""
        self.compare([*(_unrecorded_lines(trace, traces[1].length) for trace in traces), []][:3])

    def _compare_entries(self, name: str, sides: list[dict[str, str]], order: int) -> None:
        original, port, twin = sides
        for key in port | original:
            ours, theirs = original.get(key, ""), port.get(key, "")
            if (
                ours
                and theirs
                and not same_text(ours, theirs)
                and same_but_for_chance(ours, twin.get(key, ours), theirs)
            ):
                self.tally.excused[VARYING] += 1
            elif ours and theirs and same_text(ours, theirs):
                self._agree(ours, twin.get(key, ours))
            elif not ours and self.new_wording.explains_entry(key, theirs):
                self.tally.excused[ADDED] += 1
            elif ours and theirs or self.complete:
                self._report({"order": order}, name + key, ours, theirs, bool(twin) and twin.keys() != original.keys())
                return

    def _varies(self, original: Sequence[Event], twin: Sequence[Event], index: int, port: str) -> bool:
        if len(twin) != len(original):
            return False
        varies = same_but_for_chance(original[index]["text"], twin[index]["text"], port)
        if varies := varies or _within_nearby_noise(original, twin, index, port):
            self.tally.excused[VARYING] += 1
        return varies

    def _agree(self, original: str, twin: str) -> None:
        if "nan" in original.lower() and "nan" in flat(original):
            self.tally.excused[NAN] += 1
        else:
            self.tally.agreed += _has_steady_number(original, twin)

    def _report(self, place: Event, file: str, ours: str, theirs: str, unrepeatable: bool) -> None:
        message = f"the port prints {_quote(theirs)} where the original prints {_quote(ours)}"
        if file:
            message = f"in {file}, the port writes {_quote(theirs)} where the original writes {_quote(ours)}"
        difference = difference_at(place, "file" if file else "text", message, file or None)
        self.tally.findings.append(OrderedDifference(difference, place["order"], 1.0, unrepeatable))


def _has_steady_number(original: str, twin: str) -> bool:
    """Only such a line is evidence."""
    if original == twin:
        return any(map(str.isdigit, original))
    return any(
        isinstance(ours, PrintedNumber) and same_token(ours, other, 0)
        for ours, other in zip(flat(original), flat(twin))
    )


def _quote(text: str) -> str:
    text = " ".join(text.split())
    return repr(text if len(text) <= 200 else text[:200] + "...") if text else "nothing"


def _column(file: str, header: str, original: str, port: str) -> str:
    """Names the columns of a table that differ."""
    if not (delimiter := DELIMITERS.get(file.rpartition(".")[2])) or len(header + original + port) > 1 << 16:
        return ""
    cells = zip(*(next(csv.reader([line], delimiter=delimiter), []) for line in (header, original, port)))
    names = [name for name, ours, theirs in cells if not same_text(ours, theirs) and any(map(str.isalpha, name))]
    return f"[{', '.join(names[:3])}]" if names and header != original else ""


def _same_but_for_line_breaks(original: Sequence[Event], port: Sequence[Event]) -> bool:
    if len(original) == len(port) or max(len(original), len(port)) > MOST_REWRAPPED:
        return False
    return same_text(*("\n".join(line["text"] for line in side) for side in (original, port)))


def _within_nearby_noise(original: Sequence[Event], twin: Sequence[Event], index: int, port: str) -> bool:
    """Each number may stray as the twin's did, in this line and in nearby lines with the same words."""
    ours = flat(original[index]["text"])
    noise = [0.0] * len(ours)
    window = slice(max(0, index - NOISE_WINDOW), index + NOISE_WINDOW)
    for first, second in zip(original[window], twin[window]):
        if first["text"] != second["text"]:
            pair = flat(first["text"]), flat(second["text"])
            if shape(pair[0]) == shape(pair[1]) == shape(ours):
                noise = [max(most, strayed(*tokens)) for most, *tokens in zip(noise, *pair)]
    return any(noise) and same_tokens(tokenize(original[index]["text"]), tokenize(port), noise)


def _lines(text: str, order: int) -> list[Event]:
    return [{"text": line, "order": order} for line in text.splitlines()]


def _unrecorded_lines(trace: Trace, order: int) -> list[Event]:
    recorded = Counter(line for event in trace.events("print") for line in event["raw"].splitlines())
    if trace.interwoven:
        return []
    lines = []
    for line in _lines(trace.run.exit.stdout, order):
        recorded[line["text"]] -= 1
        if recorded[line["text"]] < 0:
            lines.append(line)
    return lines
